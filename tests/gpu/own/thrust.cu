// CUB's kernels pass work between blocks through scratch memory, and yet their results repeat.
#include "cases.cuh"
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

void sort_scan_reduce()
{
    std::vector<unsigned> host(N);
    for (int i = 0; i < N; i++)
        host[i] = scramble(i);
    unsigned *keys = upload(host);
    float *values = numbers<float>();
    thrust::sort(thrust::device, keys, keys + N);
    thrust::inclusive_scan(thrust::device, keys, keys + N, keys);
    print_bits(keys);
    printf("%a\n", thrust::reduce(thrust::device, values, values + N));
}

int main(int argc, char **argv)
{
    return run_case(argc, argv, {CASE(sort_scan_reduce)});
}
