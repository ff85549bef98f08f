// Dynamic parallelism, which needs a build of its own.
#include "cases.cuh"

__device__ int children;

__global__ void child(float *values)
{
    values[place()] += 1;
    if (place() == 0)
        atomicAdd(&children, 1);
}

__global__ void parent(float *values)
{
    child<<<BLOCKS / 4, THREADS>>>(values + threadIdx.x * N / 4);
}

void dynamic_parallelism()
{
    float *values = numbers<float>();
    int *count;
    for (int i = 0; i < 3; i++)
        parent<<<1, 4>>>(values);
    print_bits(values);
    check(cudaGetSymbolAddress((void **)&count, children));
    print_bits(count, 1);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv, {CASE(dynamic_parallelism)});
}
