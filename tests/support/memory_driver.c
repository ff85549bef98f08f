/* A libcuda and an NVML with two GPUs of 80 GiB, of which programs see the first. Each holder of
 * its memory is a file in the folder HOLDERS, named by a process id, with a size in MiB. A process
 * that has ended holds nothing, unless its id is one that no process can have. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifndef HOLDERS
#define HOLDERS "holders"
#endif

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100 };
enum { TOTAL_MIB = 81920, CONTEXT_MIB = 500, HIDDEN_PID = 5000000, MOST = 64 };

struct holder {
    long pid, bytes, instances;
};

static pid_t starter;
static long own_mib, sizes[MOST], count;
static void *context;

static unsigned list_holders(struct holder *holders)
{
    unsigned found = 0;
    DIR *folder = opendir(HOLDERS);
    for (struct dirent *entry; folder && found < MOST && (entry = readdir(folder));) {
        char text[512];
        long pid = strtol(entry->d_name, NULL, 10);
        snprintf(text, sizeof text, HOLDERS "/%ld", pid);
        FILE *file = fopen(text, "r");
        if (!file)
            continue;
        if ((pid >= HIDDEN_PID || kill((pid_t)pid, 0) == 0) && fgets(text, sizeof text, file))
            holders[found++] = (struct holder){pid, strtol(text, NULL, 10) << 20, 0};
        fclose(file);
    }
    if (folder)
        closedir(folder);
    return found;
}

static size_t free_bytes(void)
{
    struct holder holders[MOST];
    size_t left = (size_t)TOTAL_MIB << 20;
    for (unsigned i = list_holders(holders); i-- > 0;)
        left -= (size_t)holders[i].bytes;
    return left;
}

static void hold(long mib)
{
    char path[512];
    snprintf(path, sizeof path, HOLDERS "/%d", getpid());
    FILE *file = fopen(path, "w");
    own_mib += mib;
    if (!file)
        abort();
    fprintf(file, "%ld", own_mib);
    fclose(file);
}

int cuInit(void)
{
    const char *status = getenv("INIT_STATUS");
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (status)
        return (int)strtol(status, NULL, 10);
    if (visible && strcmp(visible, "0") != 0)
        return NO_DEVICE;
    if (!starter)
        starter = getpid();
    return starter == getpid() ? 0 : NOT_INITIALIZED;
}

int cuCtxGetCurrent(void **current)
{
    *current = context;
    return starter == getpid() ? 0 : NOT_INITIALIZED;
}

int cuCtxGetDevice(int *device)
{
    return *device = 0;
}

int cuDeviceGetUuid(unsigned char uuid[16], int device)
{
    memset(uuid, 0xa0 + device, 16);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **primary)
{
    if (free_bytes() < (size_t)CONTEXT_MIB << 20)
        return OUT_OF_MEMORY;
    hold(CONTEXT_MIB);
    *primary = context = &context;
    return 0;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    *available = free_bytes();
    *total = (size_t)TOTAL_MIB << 20;
    return 0;
}

/* A block's address is its number times 2^40. */
int cuMemAlloc_v2(long *pointer, size_t size)
{
    if (starter != getpid())
        return NOT_INITIALIZED;
    if (size > free_bytes() || count + 1 == MOST)
        return OUT_OF_MEMORY;
    hold(sizes[++count] = (long)(size >> 20));
    *pointer = count << 40;
    return 0;
}

#define LIKE_ALLOC(name)                                                                           \
    int name(long *pointer, size_t size)                                                           \
    {                                                                                              \
        return cuMemAlloc_v2(pointer, size);                                                       \
    }
LIKE_ALLOC(cuMemAllocAsync)
LIKE_ALLOC(cuMemAllocFromPoolAsync)
LIKE_ALLOC(cuMemAllocManaged)
LIKE_ALLOC(cuMemAllocHost_v2)
LIKE_ALLOC(cuMemCreate)

int cuMemAllocPitch_v2(long *pointer, size_t *pitch, size_t width, size_t height)
{
    *pitch = width;
    return cuMemAlloc_v2(pointer, width * height);
}

int cuMemFree_v2(long pointer)
{
    hold(-sizes[pointer >> 40]);
    return 0;
}

int cuMemMap(long pointer)
{
    return !pointer;
}

int cuMemRelease(long handle)
{
    return !handle;
}

int cuMemUnmap(long pointer, size_t size)
{
    hold(-(long)(size >> 20));
    return !pointer;
}

int cuMemcpyHtoD_v2(long to)
{
    return to ? 0 : INVALID_VALUE;
}

int cuLaunchKernel(void)
{
    return 0;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *gpus)
{
    *gpus = 2;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *gpu)
{
    *gpu = index;
    return 0;
}

int nvmlDeviceGetUUID(long gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-a.a.a.a.-a.a.-a.a.-a.a.-a.a.a.a.a.a.");
    for (char *at; (at = strchr(uuid, '.'));)
        *at = (char)('0' + gpu);
    return 0;
}

int nvmlDeviceGetMemoryInfo(long gpu, size_t *memory)
{
    memory[0] = (size_t)TOTAL_MIB << 20;
    memory[2] = gpu ? 0 : memory[0] - free_bytes();
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(long gpu, unsigned *found, struct holder *holders)
{
    *found = gpu ? 0 : list_holders(holders);
    return 0;
}
