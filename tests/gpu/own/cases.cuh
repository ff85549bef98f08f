// What the programs of this folder share: inputs, a hash of a result, and the choice of a case.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

constexpr int N = 1 << 20, THREADS = 256, BLOCKS = N / THREADS;

inline void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

inline void finish()
{
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

__host__ __device__ inline unsigned scramble(unsigned x)
{
    x = (x ^ x >> 16) * 0x45d9f3bu;
    x = (x ^ x >> 16) * 0x45d9f3bu;
    return x ^ x >> 16;
}

__device__ inline int place()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

template <typename T> T *upload(const std::vector<T> &values)
{
    T *memory;
    check(cudaMalloc(&memory, values.size() * sizeof(T)));
    check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    // The copy may return early, and some cases go on in streams that do not wait for it.
    finish();
    return memory;
}

template <typename T> T *zeros(int count = N)
{
    return upload(std::vector<T>(count, T(0.0)));
}

// Between 0.25 and 1.25, with every bit of the mantissa in use.
template <typename T> std::vector<T> host_numbers(int count = N)
{
    std::vector<T> values(count);
    for (int i = 0; i < count; i++)
        values[i] = T(0.25 + scramble(i) / 4294967311.0);
    return values;
}

template <typename T> T *numbers(int count = N)
{
    return upload(host_numbers<T>(count));
}

template <typename T> void print_bits(const T *memory, int count = N)
{
    std::vector<unsigned char> bytes(count * sizeof(T));
    finish();
    check(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDefault));
    unsigned long long hash = 0xcbf29ce484222325;
    for (unsigned char byte : bytes)
        hash = (hash ^ byte) * 0x100000001b3;
    printf("bits %016llx\n", hash);
}

struct Case {
    const char *name;
    void (*run)();
};
#define CASE(function)                                                                             \
    Case                                                                                           \
    {                                                                                              \
#function, function                                                                        \
    }

inline int run_case(int argc, char **argv, std::initializer_list<Case> cases)
{
    for (const Case &each : cases) {
        if (argc == 2 && !strcmp(argv[1], each.name)) {
            each.run();
            finish();
            return 0;
        }
    }
    fprintf(stderr, "no such case\n");
    return 2;
}
