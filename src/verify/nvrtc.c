/* NVRTC: compiles a kernel, which is then tested as cuwhy's own are. */
#include "verify/suites.h"

static const char source[] =
    "extern \"C\" __global__ void multiply_fp32(const float *a, const float *b, float *c,\n"
    "                                         long m, long n, long k) {\n"
    "    long at = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (at >= m * n) return;\n"
    "    float sum = 0;\n"
    "    for (long i = 0; i < k; i++) sum += a[i * m + at % m] * b[at / m * k + i];\n"
    "    c[at] = sum;\n"
    "}\n";

static long create(struct rig *rig)
{
    return MAKE(rig, "nvrtcCreateProgram", rig_text(rig, source), rig_text(rig, "product.cu"), 0, 0,
                0);
}

/* A cubin loads on every driver of its major release. An NVRTC that is older than the GPU, or than
 * CUDA 11.1, gives PTX. */
static long compile(struct rig *rig)
{
    enum { LARGEST = 16 << 20 };
    long *option = rig_host(rig, sizeof *option);
    size_t *size = rig_host(rig, sizeof *size);
    *option = rig_text(rig, str_format("--gpu-architecture=sm_%d", rig->gpu.sm));
    long program = create(rig);
    bool has_cubin = TRY(rig, "nvrtcCompileProgram", program, 1, rig_at(rig, option)) == 0 &&
                     TRY(rig, "nvrtcGetCUBINSize", program, rig_at(rig, size)) == 0 && *size;
    if (!has_cubin) {
        program = create(rig);
        TEST(rig, "nvrtcCompileProgram", program, 0, 0);
        CALL(rig, "nvrtcGetPTXSize", program, rig_at(rig, size));
    }
    if (*size > LARGEST)
        rig_stop(rig, TEST_FAILED, "it made %zu bytes of code for one small kernel", *size);
    long code = rig_at(rig, rig_host(rig, rig_ok(rig) ? *size : 0));
    CALL(rig, has_cubin ? "nvrtcGetCUBIN" : "nvrtcGetPTX", program, code);
    return MAKE(rig, "cuModuleLoadData", code);
}

void suite_nvrtc(struct rig *rig)
{
    rig_begin(rig, "compiling a kernel");
    long function = kernels_function(rig, compile(rig), "multiply_fp32");
    if (rig_end(rig))
        product_test(
            rig, "the compiled product",
            (struct product){
                {&fp32, &fp32}, 99, 99, 99, .is_exact = true, .runs = 1, .function = function},
            kernels_multiply);
}
