// Planted NaNs, which later kernels only pass on; then healthy programs whose bits look alike.
#include "cases.cuh"
#include <cmath>

template <typename T> __global__ void shift(const T *in, T *out, T amount)
{
    out[place()] = in[place()] + amount;
}

template <typename T> T *shifted(const T *in, T amount)
{
    T *out = zeros<T>();
    shift<<<BLOCKS, THREADS>>>(in, out, amount);
    return out;
}

__global__ void average(const float *sums, const float *counts, float *means)
{
    means[place()] = sums[place()] / counts[place()];
}

// One value in a million.
void zero_by_zero()
{
    std::vector<float> host = host_numbers<float>();
    host[654321] = 0;
    float *sums = shifted(upload(host), 0.f), *counts = upload(host), *means = zeros<float>();
    average<<<BLOCKS, THREADS>>>(sums, counts, means); // launch: zero_by_zero
    print_bits(shifted(means, 1.f));
}

__global__ void take_log(float *values)
{
    values[place()] = logf(values[place()]);
}

void log_of_negative()
{
    float *values = shifted(numbers<float>(), -0.3f);
    take_log<<<BLOCKS, THREADS>>>(values); // launch: log_of_negative
    print_bits(shifted(values, 1.f));
}

__global__ void take_exp(const float *in, float *out)
{
    out[place()] = expf(in[place()]);
}

void exp_overflow()
{
    float *values = shifted(numbers<float>(), 88.f), *powers = zeros<float>();
    take_exp<<<BLOCKS, THREADS>>>(values, powers); // launch: exp_overflow
    average<<<BLOCKS, THREADS>>>(powers, powers, values);
    print_bits(values);
}

__global__ void take_root(const double *in, double *out, double less)
{
    out[place()] = sqrt(in[place()] - less);
}

// The first 37 steps are sound.
void f64_root_at_step_37()
{
    double *values = numbers<double>(), *roots = zeros<double>();
    for (int step = 0; step < 40; step++)
        take_root<<<BLOCKS, THREADS>>>(values, roots, step * 0.0068); // launch: f64_root_at_step_37
    print_bits(shifted(roots, 1.0));
}

__global__ void label_large(const float *values, int *labels, float *halves)
{
    labels[place()] = values[place()] > 1 ? place() : -1;
    halves[place()] = values[place()] / 2;
}

// As a float, -1 is a NaN.
void integers_of_minus_one()
{
    int *labels = zeros<int>();
    label_large<<<BLOCKS, THREADS>>>(numbers<float>(), labels, zeros<float>());
    print_bits(shifted(labels, -1));
}

__global__ void copy_padded(const float *in, float *out)
{
    out[place()] = in[place()];
}

void copy_of_unwritten()
{
    float *padded, *copy = zeros<float>();
    check(cudaMalloc(&padded, N * sizeof *padded));
    // What an earlier user of a pool's block may have left there.
    check(cudaMemset(padded, 0xff, N * sizeof *padded));
    shift<<<BLOCKS / 2, THREADS>>>(numbers<float>(), padded, 1.f);
    copy_padded<<<BLOCKS, THREADS>>>(padded, copy);
    print_bits(copy, N / 2);
}

__global__ void start_search(float *distances)
{
    distances[place()] = place() ? INFINITY : 0;
}

__global__ void relax(const float *lengths, const float *before, float *after)
{
    after[place()] = fminf(before[place()], before[place() / 2] + lengths[place()]);
}

// Shortest paths in a tree: what is not reached stays infinite.
void infinity_as_sentinel()
{
    float *lengths = numbers<float>(), *distances[] = {zeros<float>(), zeros<float>()};
    start_search<<<BLOCKS, THREADS>>>(distances[0]);
    for (int i = 0; i < 10; i++)
        relax<<<BLOCKS, THREADS>>>(lengths, distances[i % 2], distances[1 - i % 2]);
    print_bits(distances[0]);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    {CASE(zero_by_zero), CASE(log_of_negative), CASE(exp_overflow),
                     CASE(f64_root_at_step_37), CASE(integers_of_minus_one),
                     CASE(copy_of_unwritten), CASE(infinity_as_sentinel)});
}
