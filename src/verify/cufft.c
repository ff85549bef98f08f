/* cuFFT, against the plain sum of the definition. */
#include <math.h>

#include "verify/suites.h"

enum { C2C = 0x29, Z2Z = 0x69, FORWARD = -1 };

static void test_transform(struct rig *rig, const struct number_format *format, size_t n)
{
    rig_begin(rig, "a complex FFT, %s, %zu points", format->name, n);
    size_t size = 2 * n * format->size;
    double *x = rig_host(rig, 2 * n * sizeof *x);
    double *turns = rig_host(rig, 2 * n * sizeof *turns);
    void *input = rig_host(rig, size);
    for (size_t i = 0; i < 2 * n; i++) {
        long double angle = -2 * M_PIl * (long double)(i >> 1) / (long double)n;
        turns[i] = (double)(i % 2 ? sinl(angle) : cosl(angle));
        number_store(format, input, i, x[i] = random_real(&rig->random, format));
    }
    long plan = MAKE(rig, "cufftPlan1d", (long)n, format == &fp64 ? Z2Z : C2C, 1);
    long from = rig_upload(rig, input, size);
    long to = rig_poisoned(rig, size);
    TEST(rig, format == &fp64 ? "cufftExecZ2Z" : "cufftExecC2C", plan, from, to, FORWARD);
    const void *got = rig_download(rig, to, size);

    /* Higham's theorem 24.2 gives 7 log2(n) u of the result's 2-norm; this is over twice that. */
    double norm = sqrt((double)n * product_sum(x, x, 2 * (long)n).magnitude);
    double allowed = 16 * log2((double)n) * ldexp(norm, -format->digits);
    for (size_t k = 0; rig_ok(rig) && k < n; k++) {
        struct sum real = {0};
        struct sum imaginary = {0};
        for (size_t i = 0; i < n; i++) {
            const double *turn = turns + 2 * (i * k % n);
            sum_add(&real, x[2 * i], turn[0]);
            sum_add(&real, -x[2 * i + 1], turn[1]);
            sum_add(&imaginary, x[2 * i], turn[1]);
            sum_add(&imaginary, x[2 * i + 1], turn[0]);
        }
        rig_expect(rig, number_load(format, got, 2 * k), sum_value(&real), allowed);
        rig_expect(rig, number_load(format, got, 2 * k + 1), sum_value(&imaginary), allowed);
    }
    rig_end(rig);
}

void suite_cufft(struct rig *rig)
{
    test_transform(rig, &fp32, 1024);
    if (rig_is_alive(rig))
        test_transform(rig, &fp64, 315);
}
