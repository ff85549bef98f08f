// A bare cuBLAS loop, on inputs like the soak's: gemm_loop FP32|FP64|FP16 SIDE DEPTH SECONDS.
// It prints GFLOP/s.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <library_types.h>

enum { CUBLAS_OP_N, CUBLAS_OP_T };
enum { CUBLAS_GEMM_DEFAULT = -1, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70 };
extern "C" int cublasCreate_v2(void **handle);
extern "C" int cublasGemmEx(void *handle, int, int, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType, int lda, const void *b, cudaDataType,
                            int ldb, const void *beta, void *c, cudaDataType, int ldc, int compute,
                            int algorithm);

template <typename T> __global__ void fill(T *values, unsigned seed, int most)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned bits = (at ^ seed) * 0x9e3779b9U;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    values[at] = T(float(int((bits >> 8) % (2 * most + 1)) - most));
}

template <typename T, typename Sum>
double rate(cudaDataType input, cudaDataType output, int side, int depth, double seconds)
{
    T *a, *b;
    Sum *c, one = 1, zero = 0;
    void *handle;
    cublasCreate_v2(&handle);
    cudaMalloc(&a, sizeof(T) * side * depth);
    cudaMalloc(&b, sizeof(T) * side * depth);
    cudaMalloc(&c, sizeof(Sum) * side * side);
    int most = int(std::sqrt(std::ldexp(1, sizeof(Sum) == 8 ? 51 : 22) / depth));
    fill<<<side * depth / 256, 256>>>(a, 1, most);
    fill<<<side * depth / 256, 256>>>(b, 0x55555555, most);
    auto multiply = [&](int times) {
        while (times--)
            if (cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, side, side, depth, &one, a, input,
                             depth, b, input, depth, &zero, c, output, side,
                             sizeof(Sum) == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                             CUBLAS_GEMM_DEFAULT))
                exit(1);
        cudaDeviceSynchronize();
    };
    multiply(1);
    auto start = std::chrono::steady_clock::now();
    double spent = 0, products = 0;
    for (; spent < seconds; products += 200) {
        multiply(200);
        spent = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return 2e-9 * side * side * depth * products / spent;
}

int main(int, char **argv)
{
    auto measure = !strcmp(argv[1], "FP64")   ? rate<double, double>
                   : !strcmp(argv[1], "FP32") ? rate<float, float>
                                              : rate<__half, float>;
    cudaDataType output = !strcmp(argv[1], "FP64") ? CUDA_R_64F : CUDA_R_32F;
    printf("%.0f\n", measure(!strcmp(argv[1], "FP16") ? CUDA_R_16F : output, output, atoi(argv[2]),
                             atoi(argv[3]), atof(argv[4])));
}
