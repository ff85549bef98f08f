/* A libcuda that works on the CPU. $GPUS is the number of its GPUs. With $GUARDED set, the CPU may
 * not touch their memory, as with a real one. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    DEVICES_UNAVAILABLE = 46,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    NO_CONTEXT = 201,
    NOT_FOUND = 500,
    NOT_READY = 600
};

int is_busy(int device);

static __thread int *context;
static int contexts[] = {0, 1, 2, 3, 4, 5, 6, 7};
static struct block {
    char *start;
    size_t size;
} blocks[256];
static void (*listener)(void *, int, const char *, size_t);

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static int fail(int status, const char *message)
{
    if (listener)
        listener(NULL, 0, message, strlen(message));
    return status;
}

static struct block *block_of(const char *pointer, size_t size)
{
    for (struct block *block = blocks; block < blocks + 256; block++)
        if (block->start && pointer >= block->start && pointer + size <= block->start + block->size)
            return block;
    return NULL;
}

int cuInit(unsigned flags)
{
    return flags || !setting("GPUS", 1) ? NO_DEVICE : setting("INIT_STATUS", 0);
}

int cuDeviceGetCount(int *count)
{
    *count = setting("GPUS", 1);
    return 0;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    *available = *total = (size_t)setting("FREE_MIB", 4096) << 20;
    return context ? 0 : NO_CONTEXT;
}

int cuLogsRegisterCallback(void (*callback)(void *, int, const char *, size_t))
{
    listener = callback;
    return 0;
}

int cuGetProcAddress_v2(const char *name, void **function)
{
    Dl_info self;
    char versioned[128];
    dladdr(contexts, &self);
    void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    snprintf(versioned, sizeof versioned, "%s_v2", name);
    *function = dlsym(library, versioned);
    *function = *function ? *function : dlsym(library, name);
    return *function ? 0 : NOT_FOUND;
}

int cuDeviceGetUuid(unsigned char uuid[16], int device)
{
    memset(uuid, 0xa0 + device, 16);
    return 0;
}

int cuDevicePrimaryCtxRetain(int **primary, int device)
{
    if (is_busy(device))
        return DEVICES_UNAVAILABLE;
    *primary = &contexts[device % 8];
    return device < setting("GPUS", 1) ? 0 : fail(INVALID_DEVICE, "No such device");
}

int cuCtxSetCurrent(int *chosen)
{
    context = chosen;
    return 0;
}

int cuCtxGetCurrent(int **current)
{
    *current = context;
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = context ? *context : -1;
    return context ? 0 : fail(NO_CONTEXT, "No CUDA context is current to the calling thread");
}

int cuStreamQuery(void *stream)
{
    return stream ? 0 : NOT_READY;
}

int cuMemAlloc_v2(char **pointer, size_t size)
{
    struct block *block = blocks;
    while (block < blocks + 255 && block->start)
        block++;
    if (size > (size_t)setting("FREE_MIB", 4096) << 20)
        return OUT_OF_MEMORY;
    *pointer = mmap(NULL, size, getenv("GUARDED") ? PROT_NONE : PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *block = (struct block){*pointer, size};
    return 0;
}

int cuMemcpyHtoD_v2(char *to, const void *from, size_t size)
{
    if (!block_of(to, size))
        return fail(INVALID_VALUE, "Copy is larger than memobj size, for destination operand");
    memcpy(to, from, size);
    return 0;
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **answers,
                           const char *pointer)
{
    enum { MEMORY_TYPE = 2, ON_DEVICE = 2 };
    for (unsigned i = 0; i < count; i++)
        *(unsigned *)answers[i] =
            attributes[i] == MEMORY_TYPE && block_of(pointer, 1) ? ON_DEVICE : 0;
    return 0;
}

struct wide {
    long words[16];
};

/* No such function exists. It takes the kinds of argument that the real ones do. */
int cuManyArguments(long a, float scale, long b, long c, long d, long e, long f, long g,
                    struct wide wide, long *sum)
{
    *sum = (long)(scale * (float)(a + b + c + d + e + f + g)) + wide.words[0] + wide.words[15];
    return 0;
}
