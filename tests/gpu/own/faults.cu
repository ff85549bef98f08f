// Each case has one launch that fails, after a sound one. The program hears of it only at its end.
#include "cases.cuh"
#include <cassert>

// A terabyte before an allocation, where nothing is mapped.
constexpr long FAR = -(1L << 38);

__global__ void innocent(float *values)
{
    values[place()] += 1;
}

float *prepared()
{
    float *values = numbers<float>();
    innocent<<<BLOCKS, THREADS>>>(values);
    return values;
}

__global__ void read_at(float *values, long offset)
{
    int i = place();
    values[i] = values[i + offset]; // device: illegal_read
}

void illegal_read()
{
    float *values = prepared();
    read_at<<<BLOCKS, THREADS>>>(values, FAR); // launch: illegal_read
    print_bits(values);
}

__global__ void write_at(float *values, long offset)
{
    int i = place();
    values[i + offset] = 1; // device: illegal_write null_pointer before_innocents after_30000
}

void illegal_write()
{
    float *values = prepared();
    write_at<<<BLOCKS, THREADS>>>(values, 0);
    write_at<<<BLOCKS, THREADS>>>(values, FAR); // launch: illegal_write
    print_bits(values);
}

void null_pointer()
{
    float *values = prepared();
    write_at<<<1, THREADS>>>(nullptr, 0); // launch: null_pointer
    print_bits(values);
}

void before_innocents()
{
    float *values = prepared();
    write_at<<<BLOCKS, THREADS>>>(values, FAR); // launch: before_innocents
    for (int blocks = 1; blocks <= 8; blocks++)
        innocent<<<blocks, THREADS>>>(values);
    print_bits(values);
}

void after_30000()
{
    float *values = prepared();
    for (int step = 0; step < 15100; step++) {
        write_at<<<1, THREADS>>>(values, step == 15013 ? FAR : 0); // launch: after_30000
        innocent<<<1, THREADS>>>(values);
    }
    print_bits(values);
}

__global__ void write_wide(double *values)
{
    int i = place();
    values[i] = 1; // device: misaligned
}

void misaligned()
{
    float *values = prepared();
    write_wide<<<1, THREADS>>>((double *)(values + 1)); // launch: misaligned
    print_bits(values);
}

__global__ void stage_in_tile(float *values, int offset)
{
    __shared__ volatile float tile[THREADS];
    tile[threadIdx.x + offset] = 1; // device: shared_out_of_range
    __syncthreads();
    values[place()] = tile[threadIdx.x];
}

void shared_out_of_range()
{
    float *values = prepared();
    stage_in_tile<<<1, THREADS>>>(values, 100000); // launch: shared_out_of_range
    print_bits(values);
}

__global__ void expect_small(float *values)
{
    float value = values[place()];
    assert(place() != 77 || value < 1); // device: device_assert
    values[place()] = value * 2;
}

void device_assert()
{
    float *values = prepared();
    expect_small<<<BLOCKS, THREADS>>>(values); // launch: device_assert
    print_bits(values);
}

__global__ void give_up(float *values)
{
    if (values[place()] > 2)
        __trap(); // device: device_trap
    values[place()] = 0;
}

void device_trap()
{
    float *values = prepared();
    give_up<<<BLOCKS, THREADS>>>(values); // launch: device_trap
    print_bits(values);
}

__global__ void never_starts(float *values)
{
    values[place()] = 0;
}

void block_too_large()
{
    float *values = prepared();
    never_starts<<<1, 2048>>>(values); // launch: block_too_large
    print_bits(values);
}

void too_much_shared()
{
    float *values = prepared();
    never_starts<<<1, THREADS, 100 << 10>>>(values); // launch: too_much_shared
    print_bits(values);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    {CASE(illegal_read), CASE(illegal_write), CASE(null_pointer),
                     CASE(before_innocents), CASE(after_30000), CASE(misaligned),
                     CASE(shared_out_of_range), CASE(device_assert), CASE(device_trap),
                     CASE(block_too_large), CASE(too_much_shared)});
}
