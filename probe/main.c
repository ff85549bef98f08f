/* Asks the driver about itself: `probe nvml LIBRARY` or `probe cuda LIBRARY`.
 * Each answer is a line of tab-separated fields, printed as soon as it is known:
 *   started | unloadable WHY | status CODE | driver VERSION | cuda NUMBER
 *   gpu STATUS SM UUID BUS NAME | done */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "old_glibc.h"
#include "protocol.h"

OLD_SYMBOL(dlopen);
OLD_SYMBOL(dlsym);
OLD_SYMBOL(dlerror);

enum { ABSENT = -1, TEXT = 128, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static void *library;

/* Calls a function of the library that takes the listed types and returns a status. */
#define CALL(name, types, ...)                                                                     \
    __extension__({                                                                                \
        void *function = dlsym(library, name);                                                     \
        function ? ((int(*) types)function)(__VA_ARGS__) : ABSENT;                                 \
    })

static void describe_nvml_gpu(unsigned index)
{
    void *device = NULL;
    int major = 0;
    int minor = 0;
    char name[TEXT] = "";
    char uuid[TEXT] = "";
    struct {
        char bus[16];
        unsigned rest[32];
    } pci = {{0}, {0}};
    int status = CALL("nvmlDeviceGetHandleByIndex_v2", (unsigned, void **), index, &device);
    if (status == 0) {
        CALL("nvmlDeviceGetName", (void *, char *, unsigned), device, name, TEXT);
        CALL("nvmlDeviceGetUUID", (void *, char *, unsigned), device, uuid, TEXT);
        CALL("nvmlDeviceGetPciInfo_v3", (void *, void *), device, &pci);
        CALL("nvmlDeviceGetCudaComputeCapability", (void *, int *, int *), device, &major, &minor);
    }
    dprintf(STDOUT_FILENO, "gpu\t%d\t%d\t%s\t%.15s\t%s\n", status, major * 10 + minor, uuid,
            pci.bus, name);
}

static void ask_nvml(void)
{
    int status = CALL("nvmlInit_v2", (void), );
    dprintf(STDOUT_FILENO, "status\t%d\n", status);
    if (status != 0)
        return;
    char version[TEXT];
    int cuda;
    unsigned count = 0;
    if (CALL("nvmlSystemGetDriverVersion", (char *, unsigned), version, TEXT) == 0)
        dprintf(STDOUT_FILENO, "driver\t%s\n", version);
    if (CALL("nvmlSystemGetCudaDriverVersion", (int *), &cuda) == 0)
        dprintf(STDOUT_FILENO, "cuda\t%d\n", cuda);
    CALL("nvmlDeviceGetCount_v2", (unsigned *), &count);
    for (unsigned i = 0; i < count; i++)
        describe_nvml_gpu(i);
}

static void describe_cuda_gpu(int index)
{
    int device = 0;
    int major = 0;
    int minor = 0;
    char name[TEXT] = "";
    int status = CALL("cuDeviceGet", (int *, int), &device, index);
    CALL("cuDeviceGetName", (char *, int, int), name, TEXT, device);
    CALL("cuDeviceGetAttribute", (int *, int, int), &major, CAPABILITY_MAJOR, device);
    CALL("cuDeviceGetAttribute", (int *, int, int), &minor, CAPABILITY_MINOR, device);
    dprintf(STDOUT_FILENO, "gpu\t%d\t%d\t\t\t%s\n", status, major * 10 + minor, name);
}

static void ask_cuda(void)
{
    int cuda;
    int count = 0;
    if (CALL("cuDriverGetVersion", (int *), &cuda) == 0)
        dprintf(STDOUT_FILENO, "cuda\t%d\n", cuda);
    int status = CALL("cuInit", (unsigned), 0);
    dprintf(STDOUT_FILENO, "status\t%d\n", status);
    if (status == 0)
        CALL("cuDeviceGetCount", (int *), &count);
    for (int i = 0; i < count; i++)
        describe_cuda_gpu(i);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "serve") == 0)
        return probe_serve();
    if (argc != 3)
        return 2;
    dprintf(STDOUT_FILENO, "started\n");
    library = dlopen(argv[2], RTLD_LAZY);
    if (!library)
        dprintf(STDOUT_FILENO, "unloadable\t%s\n", dlerror());
    else if (strcmp(argv[1], "nvml") == 0)
        ask_nvml();
    else
        ask_cuda();
    dprintf(STDOUT_FILENO, "done\n");
    /* Closing first lets cuwhy continue without waiting for the driver's slow teardown. */
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    _exit(0);
}
