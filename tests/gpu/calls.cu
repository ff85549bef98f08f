// `calls copy` ignores a failing copy, `calls device` a bad device number, and `calls launch`
// prints the seconds that a loop of launches takes.
#include <chrono>
#include <cstdio>
#include <cstring>

__global__ void add_one(int *number)
{
    ++*number;
}

int main(int, char **argv)
{
    static char large[1 << 22];
    int *number;
    int launches = strcmp(argv[1], "launch") ? 1 : 500000;
    if (!strcmp(argv[1], "device"))
        cudaSetDevice(99);
    cudaMalloc(&number, sizeof *number);
    cudaMemset(number, 0, sizeof *number);
    if (!strcmp(argv[1], "copy"))
        cudaMemcpy(number, large, sizeof large, cudaMemcpyHostToDevice);
    add_one<<<1, 1>>>(number);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++)
        add_one<<<1, 1>>>(number);
    cudaDeviceSynchronize();
    if (launches > 1)
        printf("%f\n",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
