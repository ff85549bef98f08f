/* A libcuda whose kernels are the program's own C functions, run on the CPU at their launch. It has
 * the kernels of audit/kernels/device.ptx too. Built with OLD_DRIVER, it names nothing. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay_driver.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, NOT_READY = 600 };
enum { ON_HOST = 1, ON_DEVICE = 2, MANAGED = 3 };

struct function {
    char name[256];
    const char *code;
    size_t parameter_count;
    kernel_function *run;
};

static struct block {
    char *start;
    size_t size;
    int type;
} blocks[256];
static int context, is_capturing, is_waiting, pending_fault, fault;
static const char *dump_path;
static const void *occupied;
static char printed[256];
static unsigned grid_x;

int cuCoredumpSetAttributeGlobal(int attribute, const char *value)
{
    enum { FILE_NAME = 5 };
    if (attribute == FILE_NAME)
        dump_path = value;
    return 0;
}

/* The dump is the file $DUMP. */
void gpu_fault(int status)
{
    const char *dump = getenv("DUMP");
    pending_fault = status;
    if (dump && dump_path && symlink(dump, dump_path) != 0)
        abort();
}

void gpu_wait(int waits)
{
    is_waiting = waits;
}

void gpu_occupy(const void *stream)
{
    occupied = stream;
}

int cuStreamCreate(void **stream)
{
    return !(*stream = malloc(1));
}

int cuStreamDestroy_v2(void *stream)
{
    free(stream);
    return 0;
}

void gpu_print(const char *text)
{
    snprintf(printed + strlen(printed), sizeof printed - strlen(printed), "%s", text);
}

int cuInit(unsigned flags)
{
    return (int)flags;
}

int cuCtxGetCurrent(int **current)
{
    *current = &context;
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = 0;
    return 0;
}

/* Its GPU reaches all of the host's memory. */
int cuDeviceGetAttribute(int *value, int attribute)
{
    enum { PAGEABLE_MEMORY_ACCESS = 88 };
    *value = attribute == PAGEABLE_MEMORY_ACCESS;
    return 0;
}

int cuStreamGetCtx(void *stream, int **own)
{
    return cuCtxGetCurrent(own) * !!stream;
}

int cuStreamQuery(void *stream)
{
    fault = pending_fault;
    return (is_waiting || stream == occupied) && !fault ? NOT_READY : fault;
}

int cuStreamSynchronize(void *stream)
{
    (void)stream;
    if (*printed)
        fputs(printed, stdout);
    *printed = '\0';
    return fault = pending_fault;
}

int cuCtxSynchronize(void)
{
    return cuStreamSynchronize(NULL);
}

int cuStreamBeginCapture_v2(void)
{
    return !(is_capturing = 1);
}

int cuStreamEndCapture(void)
{
    return is_capturing = 0;
}

int cuStreamIsCapturing(void *stream, int *state)
{
    *state = is_capturing && stream;
    return 0;
}

int cuGraphLaunch(void)
{
    return fault;
}

/* What follows a fault in the stream never runs. */
int cuStreamWriteValue32_v2(void *stream, uint32_t *address, uint32_t value)
{
    if (stream && !pending_fault && !is_waiting)
        *address = value;
    return fault;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    const char *mebibytes = getenv("TOTAL_MIB");
    *available = *total = (mebibytes ? strtoul(mebibytes, NULL, 10) : 4096) << 20;
    for (const struct block *block = blocks; block < blocks + 256; block++)
        *available -= block->size * (block->type == ON_DEVICE);
    return 0;
}

static int allocate(void **pointer, size_t size, int type)
{
    size_t available;
    size_t total;
    struct block *block = blocks;
    cuMemGetInfo_v2(&available, &total);
    if (type == ON_DEVICE && size > available)
        return OUT_OF_MEMORY;
    while (block < blocks + 255 && block->start)
        block++;
    *pointer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *block = (struct block){*pointer, size, type};
    return 0;
}

int cuMemAlloc_v2(void **pointer, size_t size)
{
    return allocate(pointer, size, ON_DEVICE);
}

int cuMemAllocManaged(void **pointer, size_t size)
{
    return allocate(pointer, size, MANAGED);
}

int cuMemHostAlloc(void **pointer, size_t size)
{
    return allocate(pointer, size, ON_HOST);
}

int gpu_allocate_unseen(void **pointer, size_t size)
{
    return allocate(pointer, size, ON_DEVICE);
}

static struct block *block_of(const char *pointer)
{
    for (struct block *block = blocks; block < blocks + 256; block++)
        if (block->start && pointer >= block->start && pointer < block->start + block->size)
            return block;
    return NULL;
}

int cuMemFree_v2(void *pointer)
{
    struct block *block = block_of(pointer);
    if (!block)
        return INVALID_VALUE;
    munmap(block->start, block->size);
    *block = (struct block){0};
    return 0;
}

int cuEventCreate(void **event)
{
    return !(*event = malloc(1));
}

int cuEventRecord(void)
{
    return fault;
}

int cuIpcGetMemHandle(void)
{
    return 0;
}

int cuSurfObjectCreate(void)
{
    return 0;
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **answers, char *pointer)
{
    enum { CONTEXT = 1, TYPE = 2, IS_MANAGED = 8, START = 11, SIZE = 12 };
    const struct block *block = block_of(pointer);
    for (unsigned i = 0; i < count && block; i++)
        switch (attributes[i]) {
        case CONTEXT: *(int **)answers[i] = &context; break;
        case TYPE: *(int *)answers[i] = block->type == ON_HOST ? ON_HOST : ON_DEVICE; break;
        case IS_MANAGED: *(int *)answers[i] = block->type == MANAGED; break;
        case START: *(char **)answers[i] = block->start; break;
        case SIZE: *(size_t *)answers[i] = block->size; break;
        default: break;
        }
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return fault;
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return fault;
}

struct piece {
    unsigned char *address;
    size_t size;
    unsigned char *other;
    uint64_t hash;
};

static void hash(void **parameters)
{
    struct piece *pieces = *(struct piece **)parameters[0];
    for (struct piece *piece = pieces; piece < pieces + grid_x; piece++) {
        piece->hash = 1;
        for (size_t at = 0; at < piece->size; at += 8) {
            uint64_t word = 0;
            if (piece->size - at >= 8)
                memcpy(&word, piece->address + at, 8);
            else
                memcpy(&word, piece->address + at, piece->size - at);
            piece->hash = (piece->hash ^ word) * 0x9e3779b97f4a7c15;
            piece->hash ^= piece->hash >> 29;
        }
    }
}

static void copy(void **parameters)
{
    const struct piece *pieces = *(struct piece **)parameters[0];
    for (const struct piece *piece = pieces; piece < pieces + grid_x; piece++)
        memcpy(piece->other, piece->address, piece->size);
}

static void scan_piece(const struct piece *piece, size_t type, uint32_t hits[4])
{
    static const size_t widths[] = {2, 2, 4, 8};
    static const uint64_t infinities[] = {0x7c00, 0x7f80, 0x7f800000, 0x7ff0000000000000};
    size_t width = widths[type];
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    hits[0] = hits[1] = hits[2] = UINT32_MAX;
    hits[3] = 0;
    for (size_t at = -(uintptr_t)piece->address % width; at + width <= piece->size; at += width) {
        uint64_t value = 0;
        memcpy(&value, piece->address + at, width);
        if (piece->other && memcmp(piece->address + at, piece->other + at, width) == 0)
            continue;
        hits[3] = (uint32_t)(at + width);
        uint64_t magnitude = value & (sign - 1);
        size_t special = magnitude > infinities[type] ? 0 : 1 + (value >= sign);
        if (magnitude >= infinities[type] && value != 2 * sign - 1 && hits[special] > at)
            hits[special] = (uint32_t)at;
    }
}

static void scan(void **parameters)
{
    const struct piece *pieces = *(struct piece **)parameters[0];
    uint32_t *hits = *(uint32_t **)parameters[1];
    for (size_t i = 0; i < 4 * (size_t)grid_x; i++)
        scan_piece(&pieces[i / 4], i % 4, hits + 4 * i);
}

static void fence(void **parameters)
{
    (void)parameters;
}

int cuModuleLoadData(char **module, const char *code)
{
    return !(*module = strdup(code));
}

int gpu_load_unseen(char **module, const char *code)
{
    return !(*module = strdup(code));
}

int cuModuleGetFunction(struct function **found, const char *module, const char *name)
{
    static const struct function own[] = {{"cuwhy_hash", .run = hash},
                                          {"cuwhy_copy", .run = copy},
                                          {"cuwhy_scan", .run = scan},
                                          {"cuwhy_fence", .run = fence}};
    const char *line = strstr(module, name);
    if (!line)
        return NOT_FOUND;
    struct function *function = *found = calloc(1, sizeof **found);
    *function = (struct function){.code = module, .run = dlsym(RTLD_DEFAULT, name)};
    snprintf(function->name, sizeof function->name, "%s", name);
    for (; *line != ')'; line++)
        function->parameter_count += strncmp(line, ".param", 6) == 0;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strcmp(own[i].name, name) == 0)
            function->run = own[i].run;
    return 0;
}

int cuFuncGetModule(const char **module, const struct function *function)
{
    *module = function->code;
    return 0;
}

#ifndef OLD_DRIVER
int cuFuncGetName(const char **name, const struct function *function)
{
    *name = function->name;
    return fault;
}

/* Every parameter has 8 bytes. */
int cuFuncGetParamInfo(const struct function *function, size_t index, size_t *offset, size_t *size)
{
    *offset = 8 * index;
    *size = 8;
    return index < function->parameter_count ? 0 : INVALID_VALUE;
}
#endif

int cuModuleGetGlobal_v2(void **address, size_t *size, const char *module, const char *name)
{
    *address = dlsym(RTLD_DEFAULT, name);
    *size = strtoul(strstr(module, name) + strlen(name) + 1, NULL, 10);
    return 0;
}

int cuLaunchKernel(const struct function *function, unsigned x, unsigned y, unsigned z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **parameters, void **extra)
{
    (void)stream, (void)extra;
    if (fault)
        return fault;
    if (!x || !y || !z || threads * block_y * block_z > 1024 || shared > 48 << 10)
        return INVALID_VALUE;
    grid_x = x;
    if (!pending_fault && !is_capturing)
        function->run(parameters);
    return 0;
}

int cuLaunchCooperativeKernel(const struct function *function, unsigned x, unsigned y, unsigned z,
                              unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                              void *stream, void **parameters)
{
    return cuLaunchKernel(function, x, y, z, threads, block_y, block_z, shared, stream, parameters,
                          NULL);
}
