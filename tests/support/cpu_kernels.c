/* The part of the CPU's libcuda that verify needs. On the GPUs whose digits are in $BAD_GPUS, $BAD
 * is wrong: `kernels`, `memory`, or `library` for what cpu_cublas.c computes. $BUSY_GPUS are taken.
 */
#include <stdio.h>

#include "cpu_multiply.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int cuCtxGetDevice(int *device);

static int is_among(const char *variable, int device)
{
    const char *digits = getenv(variable);
    return digits && strchr(digits, '0' + device);
}

int is_bad(const char *part)
{
    int device;
    const char *bad = getenv("BAD");
    return bad && strstr(bad, part) && !cuCtxGetDevice(&device) && is_among("BAD_GPUS", device);
}

int is_busy(int device)
{
    return is_among("BUSY_GPUS", device);
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "CPU %s", is_among("OTHER_MODEL", device) ? "Two" : "One");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    enum { PROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75 };
    *value = attribute == CAPABILITY_MAJOR ? 8 : attribute == PROCESSOR_COUNT;
    return 0;
}

int cuCtxSynchronize(void)
{
    return 0;
}

int cuMemsetD8_v2(char *to, unsigned char value, size_t size)
{
    memset(to, value, size);
    return 0;
}

int cuMemcpyDtoH_v2(char *to, const char *from, size_t size)
{
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyDtoD_v2(char *to, const char *from, size_t size)
{
    memcpy(to, from, size);
    if (is_bad("memory"))
        to[size / 2] |= 4; /* a stuck bit */
    return 0;
}

int cuModuleLoadData(const char **module, const char *text)
{
    enum { JIT_COMPILER_NOT_FOUND = 221 };
    *module = strdup(text);
    return getenv("NO_JIT") ? JIT_COMPILER_NOT_FOUND : 0;
}

int cuModuleGetFunction(const char **function, const char *module, const char *name)
{
    enum { NOT_FOUND = 500 };
    char entry[64];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    *function = strdup(name);
    return strstr(module, entry) ? 0 : NOT_FOUND;
}

union parameter {
    void *pointer;
    long number;
};

static void mix(uint32_t *sums, uint32_t seed, long rounds, uint32_t blocks, uint32_t threads)
{
    memset(sums, 0, blocks * sizeof *sums);
    for (uint32_t i = 0; i < blocks * threads; i++) {
        uint32_t value = seed + i;
        for (long round = 0; round < rounds; round++)
            value = (value ^ value >> 15) * 0x2c1b3c6d + 1;
        sums[i / threads] += value;
    }
}

static void compare(uint32_t *c, const uint32_t *reference, uint32_t *counter, long words,
                    long period, long columns)
{
    for (long at = 0; at < columns * words; at++) {
        *counter += c[at] != reference[at / words % period * words + at % words];
        c[at] = 0x7b7b7b7b;
    }
}

int cuLaunchKernel(const char *name, unsigned blocks, unsigned y, unsigned z, unsigned threads,
                   unsigned thread_y, unsigned thread_z, unsigned shared, void *stream,
                   union parameter **p)
{
    if (y * z * thread_y * thread_z != 1 || shared || stream)
        return 1;
    if (strcmp(name, "mix") == 0) {
        mix(p[0]->pointer, (uint32_t)p[1]->number, p[2]->number, blocks, threads);
    } else if (strcmp(name, "compare") == 0) {
        compare(p[0]->pointer, p[1]->pointer, p[2]->pointer, p[3]->number / 4, p[4]->number,
                blocks);
    } else {
        int type = strstr(name, "64") ? R_64F : strstr(name, "32") ? R_32F : R_16F;
        int c_type = type == R_64F ? R_64F : R_32F;
        multiply(0, 0, p[3]->number, p[4]->number, p[5]->number, p[0]->pointer, p[1]->pointer, type,
                 p[2]->pointer, c_type);
        if (is_bad("kernels"))
            store(p[2]->pointer, c_type, 5, load(p[2]->pointer, c_type, 5) + 1);
    }
    return 0;
}
