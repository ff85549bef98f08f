/* cuBLAS and cuBLASLt. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "verify/suites.h"

/* From cublas_api.h. Before cuBLAS 11, a compute type was a cudaDataType. */
enum { COMPUTE_32F = 68, COMPUTE_32F_FAST_TF32 = 77, DEFAULT = -1, DEFAULT_TENSOR_OP = 99 };
enum { CUBLAS_11 = 11000, FIRST_WITH_FP16 = 50, FIRST_WITH_TF32 = 80 };

void cublas_start(struct rig *rig)
{
    int *version = rig_host(rig, sizeof *version);
    rig->handle = MAKE(rig, "cublasCreate_v2", 0);
    CALL(rig, "cublasGetVersion_v2", rig->handle, rig_at(rig, version));
    rig->version = *version;
}

static long compute_type(const struct rig *rig, const struct product *product)
{
    return rig->version < CUBLAS_11             ? fp32.cuda_type
           : product->arithmetic.input == &tf32 ? COMPUTE_32F_FAST_TF32
                                                : COMPUTE_32F;
}

static bool is_double(const struct product *product)
{
    return product->arithmetic.input == &fp64;
}

void cublas_multiply(struct rig *rig, const struct product *p)
{
    int input = p->arithmetic.input->cuda_type;
    if (p->arithmetic.uses_tensor_cores)
        TEST(rig, "cublasGemmEx", rig->handle, p->a_is_transposed, p->b_is_transposed, p->m, p->n,
             p->k, p->one, p->a, input, p->lda, p->b, input, p->ldb, p->zero, p->c,
             p->arithmetic.output->cuda_type, p->m, compute_type(rig, p),
             rig->version < CUBLAS_11 ? DEFAULT_TENSOR_OP : DEFAULT);
    else
        TEST(rig, is_double(p) ? "cublasDgemm_v2" : "cublasSgemm_v2", rig->handle,
             p->a_is_transposed, p->b_is_transposed, p->m, p->n, p->k, p->one, p->a, p->lda, p->b,
             p->ldb, p->zero, p->c, p->m);
}

static void multiply_vector(struct rig *rig, const struct product *p)
{
    TEST(rig, is_double(p) ? "cublasDgemv_v2" : "cublasSgemv_v2", rig->handle, p->a_is_transposed,
         p->lda, p->a_is_transposed ? p->m : p->k, p->one, p->a, p->lda, p->b, 1, p->zero, p->c, 1);
}

static void dot(struct rig *rig, const struct product *p)
{
    size_t size = p->arithmetic.output->size;
    long result = rig_at(rig, memset(rig_host(rig, size), POISON, size));
    TEST(rig, is_double(p) ? "cublasDdot_v2" : "cublasSdot_v2", rig->handle, p->k, p->a, 1, p->b, 1,
         result);
    CALL(rig, "cuMemcpyHtoD_v2", p->c, result, (long)size);
}

/* The workload of a public report, in which a driver gave sums that were 0.5% off: y += x a hundred
 * times, then y . y. Each step of the first part is one rounded addition, so the CPU has its bits.
 */
static void test_axpy_and_dot(struct rig *rig)
{
    enum { COUNT = 100000, STEPS = 100, RUNS = 4, DOTS = 8, ITS_SEED = 100 };
    rig_begin(rig, "100 DAXPY and a DDOT of 100,000 values");
    size_t size = COUNT * sizeof(double);
    double *x = rig_host(rig, size);
    double *y = rig_host(rig, size);
    double *sums =
        memset(rig_host(rig, sizeof *sums * RUNS * DOTS), POISON, sizeof *sums * RUNS * DOTS);
    srand(ITS_SEED);
    for (size_t i = 0; i < 2 * COUNT; i++)
        (i % 2 ? y : x)[i / 2] = rand() / (RAND_MAX + 1.0);
    long one = rig_scalar(rig, &fp64, 1);
    long device_x = rig_upload(rig, x, size);
    long device_y = 0;
    for (int run = 0; run < RUNS; run++) {
        device_y = rig_upload(rig, y, size);
        for (int step = 0; step < STEPS; step++)
            TEST(rig, "cublasDaxpy_v2", rig->handle, COUNT, one, device_x, 1, device_y, 1);
        for (int i = 0; i < DOTS; i++)
            TEST(rig, "cublasDdot_v2", rig->handle, COUNT, device_y, 1, device_y, 1,
                 rig_at(rig, sums + run * DOTS + i));
    }
    const double *got = rig_download(rig, device_y, size);
    for (int step = 0; step < STEPS; step++)
        for (size_t i = 0; i < COUNT; i++)
            y[i] += x[i];
    struct sum sum = product_sum(y, y, COUNT);
    for (size_t i = 0; rig_ok(rig) && i < COUNT; i++)
        if (got[i] != y[i]) {
            rig_name_call(rig, "cublasDaxpy_v2");
            rig_expect(rig, got[i], y[i], 0);
        }
    for (int i = 0; rig_ok(rig) && i < RUNS * DOTS; i++)
        rig_expect(rig, sums[i], sum_value(&sum), sum_bound(&sum, COUNT, 0x1p-53));
    if (rig_ok(rig))
        rig_expect_same(rig, &fp64, sums, sizeof *sums, sizeof *sums, RUNS * DOTS);
    rig_end(rig);
}

static void test_reductions(struct rig *rig)
{
    enum { COUNT = 65537, MOST = 1000 };
    rig_begin(rig, "DSCAL, DASUM, DNRM2 and IDAMAX");
    double *x = rig_host(rig, COUNT * sizeof *x);
    double *results = memset(rig_host(rig, 2 * sizeof *results), POISON, 2 * sizeof *results);
    int *index = rig_host(rig, sizeof *index);
    size_t peak = random_next(&rig->random) % COUNT;
    double total = 0;
    double squares = 0;
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = i == peak ? MOST + 1 : (double)random_integer(&rig->random, MOST);
        total += fabs(3 * x[i]);
        squares += 9 * x[i] * x[i];
    }
    long device = rig_upload(rig, x, COUNT * sizeof *x);
    TEST(rig, "cublasDscal_v2", rig->handle, COUNT, rig_scalar(rig, &fp64, 3), device, 1);
    TEST(rig, "cublasDasum_v2", rig->handle, COUNT, device, 1, rig_at(rig, results));
    TEST(rig, "cublasDnrm2_v2", rig->handle, COUNT, device, 1, rig_at(rig, results + 1));
    TEST(rig, "cublasIdamax_v2", rig->handle, COUNT, device, 1, rig_at(rig, index));
    if (rig_ok(rig)) {
        rig_expect(rig, results[0], total, 0);
        /* It may scale each term before squaring it. */
        rig_expect(rig, results[1], sqrt(squares), 2 * COUNT * 0x1p-53 * sqrt(squares));
        rig_expect(rig, *index, (double)peak + 1, 0);
    }
    rig_end(rig);
}

static void test_both_inputs(struct rig *rig, const char *title, struct product product,
                             multiplier *multiply)
{
    product.is_exact = true;
    if (rig_is_alive(rig))
        product_test(rig, title, product, multiply);
    /* Rounding the output to 16 bits would hide all that a random input can show. */
    product.is_exact = false;
    if (product.arithmetic.output->size == 2)
        product.arithmetic.output = &fp32;
    if (rig_is_alive(rig))
        product_test(rig, title, product, multiply);
}

static const struct arithmetic kinds[] = {{&fp64, &fp64},
                                          {&fp32, &fp32},
                                          {&fp16, &fp16, true},
                                          {&tf32, &fp32, true},
                                          {&bf16, &bf16, true}};

static size_t count_kinds(const struct rig *rig)
{
    return rig->gpu.sm >= FIRST_WITH_TF32 && rig->version >= CUBLAS_11 ? COUNT_OF(kinds)
           : rig->gpu.sm >= FIRST_WITH_FP16                            ? 3
                                                                       : 2;
}

static bool start(struct rig *rig, const char *title)
{
    rig_begin(rig, "%s", title);
    cublas_start(rig);
    return rig_end(rig);
}

void suite_cublas(struct rig *rig)
{
    if (!start(rig, "starting"))
        return;
    test_axpy_and_dot(rig);
    if (rig_is_alive(rig))
        test_reductions(rig);
    for (size_t i = 0; i < 2; i++) {
        test_both_inputs(rig, "DOT", (struct product){kinds[i], 1, 1, 4099, .runs = 8}, dot);
        test_both_inputs(rig, "GEMV", (struct product){kinds[i], 1001, 1, 333, .runs = 3},
                         multiply_vector);
        test_both_inputs(rig, "transposed GEMV",
                         (struct product){kinds[i], 99, 1, 2049, true, .runs = 3}, multiply_vector);
    }
    for (size_t i = 0; i < count_kinds(rig); i++) {
        const struct product sizes[] = {{kinds[i], 16, 16, 16, .runs = 3},
                                        {kinds[i], 99, 99, 99, .runs = 3},
                                        {kinds[i], 257, 131, 515, true, true, .runs = 3},
                                        {kinds[i], 1024, 1024, 1024, .runs = 2}};
        for (size_t size = 0; size < COUNT_OF(sizes); size++)
            test_both_inputs(rig, "GEMM", sizes[size], cublas_multiply);
        if (i < 3 && rig_is_alive(rig))
            product_test(
                rig, "GEMM",
                (struct product){kinds[i], 32, 32, 32, .is_exact = true, .runs = MANY_RUNS},
                cublas_multiply);
    }
}

static void compare_with_earlier(struct rig *rig)
{
    struct gpu_test *again = rig->test;
    VEC_EACH_POINTER(first, rig->verification->tests)
        if (first != again && first->gpu == again->gpu && str_equal(first->name, again->name) &&
            str_equal(first->library, again->library) && first->end == TEST_COMPLETED &&
            rig_ok(rig) && first->digest != again->digest && !again->unrepeatable)
            again->unrepeatable = "it gave other bits than the first process did";
    again->name = str_format("%s, in a new process", again->name);
}

void suite_cublas_again(struct rig *rig)
{
    if (!start(rig, "starting in a new process"))
        return;
    test_axpy_and_dot(rig);
    compare_with_earlier(rig);
    for (size_t i = 0; i < count_kinds(rig) && rig_is_alive(rig); i++) {
        struct arithmetic kind = {kinds[i].input, i ? &fp32 : &fp64, kinds[i].uses_tensor_cores};
        product_test(rig, "GEMM", (struct product){kind, 99, 99, 99, .runs = 1}, cublas_multiply);
        compare_with_earlier(rig);
    }
}

static void multiply_by_lt(struct rig *rig, const struct product *p)
{
    enum { WORKSPACE = 4 << 20 };
    int input = p->arithmetic.input->cuda_type;
    long operation = MAKE(rig, "cublasLtMatmulDescCreate", compute_type(rig, p), fp32.cuda_type);
    long a = MAKE(rig, "cublasLtMatrixLayoutCreate", input, p->m, p->k, p->m);
    long b = MAKE(rig, "cublasLtMatrixLayoutCreate", input, p->k, p->n, p->k);
    long c =
        MAKE(rig, "cublasLtMatrixLayoutCreate", p->arithmetic.output->cuda_type, p->m, p->n, p->m);
    TEST(rig, "cublasLtMatmul", rig->handle, operation, p->one, p->a, a, p->b, b, p->zero, p->c, c,
         p->c, c, 0, rig_device(rig, WORKSPACE), WORKSPACE, 0);
}

void suite_cublaslt(struct rig *rig)
{
    rig_begin(rig, "starting");
    rig->handle = MAKE(rig, "cublasLtCreate", 0);
    rig->version = TRY(rig, "cublasLtGetVersion", 0);
    if (!rig_end(rig))
        return;
    for (size_t i = 1; i < 3 && i < count_kinds(rig); i++) {
        test_both_inputs(rig, "matmul", (struct product){kinds[i], 99, 99, 99, .runs = 2},
                         multiply_by_lt);
        test_both_inputs(rig, "matmul", (struct product){kinds[i], 256, 128, 512, .runs = 2},
                         multiply_by_lt);
    }
}
