// Each case has one kernel whose result changes between runs, among kernels that are sound.
#include "cases.cuh"
#include <cuda_fp16.h>

constexpr int BINS = 1024;

template <typename T> __global__ void twice(T *values)
{
    values[place()] = values[place()] + values[place()];
}

template <typename T> void double_and_print(T *values, int count)
{
    twice<<<count / THREADS, THREADS>>>(values);
    print_bits(values, count);
}

__global__ void sum_without_barriers(const float *values, float *sums)
{
    __shared__ volatile float part[1024];
    part[threadIdx.x] = 0;
    __syncthreads();
    part[threadIdx.x] = values[scramble(place()) % N];
    for (int step = 512; step; step /= 2) {
        if (threadIdx.x < step)
            part[threadIdx.x] = part[threadIdx.x] + part[threadIdx.x + step];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = part[0];
}

void shared_race()
{
    float *values = numbers<float>(), *sums = zeros<float>(4096);
    twice<<<BLOCKS, THREADS>>>(values);
    sum_without_barriers<<<4096, 1024>>>(values, sums); // launch: shared_race
    double_and_print(sums, 4096);
}

__global__ void smooth_in_place(float *values)
{
    values[place()] = (values[place()] + values[scramble(place()) % N]) / 2;
}

void global_race()
{
    float *values = numbers<float>();
    smooth_in_place<<<BLOCKS, THREADS>>>(values); // launch: global_race
    double_and_print(values, N);
}

__global__ void count_without_atomics(int *bins)
{
    bins[scramble(place()) % BINS]++;
}

void lost_updates()
{
    int *bins = zeros<int>(BINS);
    count_without_atomics<<<BLOCKS, THREADS>>>(bins); // launch: lost_updates
    double_and_print(bins, BINS);
}

__global__ void add_without_atomics(const float *values, float *bins)
{
    bins[scramble(place()) % BINS] += values[place()];
}

void lost_float_updates()
{
    float *values = numbers<float>(), *bins = zeros<float>(BINS);
    add_without_atomics<<<BLOCKS, THREADS>>>(values, bins); // launch: lost_float_updates
    double_and_print(bins, BINS);
}

namespace physics
{
template <typename T> __global__ void deposit(const T *values, T *bins)
{
    atomicAdd(&bins[scramble(place()) % BINS], values[place()]);
}
} // namespace physics

template <typename T> void atomic_sum(int count)
{
    T *values = numbers<T>(count), *bins = zeros<T>(BINS);
    twice<<<count / THREADS, THREADS>>>(values);
    physics::deposit<<<count / THREADS, THREADS>>>(values, bins); // launch: atomic_sum
    double_and_print(bins, BINS);
}

void atomic_f32()
{
    atomic_sum<float>(N);
}

void atomic_f64()
{
    atomic_sum<double>(N);
}

void atomic_f16()
{
    atomic_sum<__half>(32 * BINS);
}

__global__ void append_large(const float *values, int *list, int *length)
{
    if (values[place()] > 1)
        list[atomicAdd(length, 1)] = place();
}

void atomic_append()
{
    float *values = numbers<float>();
    int *list = zeros<int>(), *length = zeros<int>(1);
    append_large<<<BLOCKS, THREADS>>>(values, list, length); // launch: atomic_append
    double_and_print(list, N);
}

__global__ void collide_later(const float *values, float *bins, int launch)
{
    atomicAdd(&bins[launch < 50 ? place() : scramble(place()) % BINS], values[place()]);
}

void from_launch_50()
{
    float *values = numbers<float>(), *bins = zeros<float>();
    for (int launch = 1; launch <= 400; launch++) {
        check(cudaMemsetAsync(bins, 0, N * sizeof *bins));
        collide_later<<<BLOCKS, THREADS>>>(values, bins, launch); // launch: from_launch_50
    }
    double_and_print(bins, N);
}

void in_managed_memory()
{
    float *values = numbers<float>(), *bins;
    check(cudaMallocManaged(&bins, BINS * sizeof *bins));
    memset(bins, 0, BINS * sizeof *bins);
    physics::deposit<<<BLOCKS, THREADS>>>(values, bins); // launch: in_managed_memory
    double_and_print(bins, BINS);
}

__device__ float totals[BINS];

__global__ void add_to_totals(const float *values)
{
    atomicAdd(&totals[scramble(place()) % BINS], values[place()]);
}

void in_device_variable()
{
    float *values = numbers<float>(), *address;
    add_to_totals<<<BLOCKS, THREADS>>>(values); // launch: in_device_variable
    check(cudaGetSymbolAddress((void **)&address, totals));
    print_bits(address, BINS);
}

__global__ void add_through_table(float *const *table)
{
    atomicAdd(&table[1][scramble(place()) % BINS], table[0][place()]);
}

void through_pointers()
{
    // Large enough that the bins share no block of the driver's with the table.
    float *values = numbers<float>(), *bins = zeros<float>();
    float **table = upload<float *>({values, bins});
    add_through_table<<<BLOCKS, THREADS>>>(table); // launch: through_pointers
    double_and_print(bins, BINS);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    {CASE(shared_race), CASE(global_race), CASE(lost_updates),
                     CASE(lost_float_updates), CASE(atomic_f32), CASE(atomic_f64), CASE(atomic_f16),
                     CASE(atomic_append), CASE(from_launch_50), CASE(in_managed_memory),
                     CASE(in_device_variable), CASE(through_pointers)});
}
