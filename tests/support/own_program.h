/* The frame of the programs in tests/own_kernels.toml, which run on replay_driver.c. */
#pragma once

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "replay_driver.h"

enum { N = 4096 };

int cuInit(unsigned flags);
int cuCtxSynchronize(void);
int cuMemAlloc_v2(void **pointer, size_t size);
int cuMemAllocManaged(void **pointer, size_t size);
int cuMemHostAlloc(void **pointer, size_t size);
int cuMemFree_v2(void *pointer);
int cuMemGetInfo_v2(size_t *available, size_t *total);
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size);
int cuIpcGetMemHandle(void *handle, void *pointer);
int cuEventCreate(void **event, unsigned flags);
int cuEventRecord(void *event, void *stream);
int cuSurfObjectCreate(void);
int cuStreamCreate(void **stream);
int cuStreamDestroy_v2(void *stream);
int cuStreamBeginCapture_v2(void);
int cuStreamEndCapture(void);
int cuGraphLaunch(void *graph, void *stream);
int cuModuleLoadData(char **module, const char *code);
int cuModuleGetFunction(void **function, const char *module, const char *name);
int cuLaunchKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, void *stream, void **parameters, void **extra);
int cuLaunchCooperativeKernel(void *function, unsigned, unsigned, unsigned, unsigned, unsigned,
                              unsigned, unsigned, void *stream, void **parameters);

/* Every kernel has three parameters of 8 bytes. */
#define KERNEL(name) void name(void **parameters)
#define ARGUMENT(type, index) (*(type *)parameters[index])
#define EACH(i) for (int i = 0; i < N; i++)
#define PARAMETERS(...)                                                                            \
    (void *[])                                                                                     \
    {                                                                                              \
        &(void *[3]){__VA_ARGS__}[0], &(void *[3]){__VA_ARGS__}[1], &(void *[3]){__VA_ARGS__}[2]   \
    }
#define LAUNCH_WITH(threads, name, ...)                                                            \
    cuLaunchKernel(function_of(#name), 16, 1, 1, threads, 1, 1, 0, NULL, PARAMETERS(__VA_ARGS__),  \
                   NULL)
#define LAUNCH(name, ...) LAUNCH_WITH(256, name, __VA_ARGS__)

/* What the modules declare beside their kernel. */
static const char *declarations = "";
static int loads_unseen, gpu_fault_as = 700;
/* The host's state, which no replay puts back. It stands for the timing of a GPU's threads. */
static int turn;

static void *function_of(const char *name)
{
    static struct {
        const char *name;
        void *function;
    } known[16], *at;
    for (at = known; at->name; at++)
        if (strcmp(at->name, name) == 0)
            return at->function;
    char code[1024];
    char *module;
    snprintf(code, sizeof code, ".target sm_90\n%s\n.entry %s(.param a, .param b, .param c)\n",
             declarations, name);
    if (loads_unseen)
        gpu_load_unseen(&module, code);
    else
        cuModuleLoadData(&module, code);
    cuModuleGetFunction(&at->function, module, at->name = name);
    return at->function;
}

static void *zeros(size_t size)
{
    void *memory = NULL;
    cuMemAlloc_v2(&memory, size);
    return memory;
}

/* Between 0.5 and 1.5. */
static float *numbers(void)
{
    static float host[N];
    float *device = zeros(sizeof host);
    EACH(i)
    host[i] = 0.5F + (float)(rand() % 1000003) / 1000003;
    cuMemcpyHtoD_v2(device, host, sizeof host);
    return device;
}

/* As a GPU makes it. */
static float made_nan(void)
{
    const uint32_t bits = 0x7fffffff;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Prints a hash of the bytes, and gives the status of the wait. */
static int show(const void *memory, size_t size)
{
    int status = cuCtxSynchronize();
    unsigned hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + ((const unsigned char *)memory)[i];
    printf("%u\n", hash);
    return status != 0;
}

KERNEL(scale)
{
    EACH(i)
    ARGUMENT(float *, 0)[i] *= 1.5F;
}

KERNEL(copy_over)
{
    memcpy(ARGUMENT(float *, 0), ARGUMENT(float *, 1), N * sizeof(float));
}

KERNEL(sum_in_any_order)
{
    turn++;
    EACH(i)
    ARGUMENT(float *, 0)[i % 16] += ARGUMENT(float *, 1)[(i + turn * 16 * 37) % N];
}

KERNEL(wild)
{
    (void)parameters;
    gpu_fault(gpu_fault_as);
}
