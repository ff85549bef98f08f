/* cuSOLVER's symmetric eigensolver and LU. The bounds are those of LAPACK's own tests. */
#include <math.h>

#include "verify/suites.h"

enum { WITH_VECTORS = 1, LOWER = 0 };
#define EPSILON 0x1p-52

static bool is_without_complaint(struct rig *rig, long device_info)
{
    const int *info = rig_download(rig, device_info, sizeof *info);
    if (rig_ok(rig) && *info)
        rig_stop(rig, TEST_FAILED, "%s set info to %d", rig->test->call, *info);
    return rig_ok(rig);
}

/* H D H / n, for a Hadamard matrix H, is exact and has the eigenvalues D. */
static void test_eigenvalues(struct rig *rig)
{
    enum { N = 128, THRESHOLD = 50 };
    rig_begin(rig, "DSYEVD, %dx%d", N, N);
    double spectrum[N];
    double norm = 0;
    for (int i = 0; i < N; i++) {
        spectrum[i] = (double)(8L * i - 4L * N + random_integer(&rig->random, 3));
        norm = fmax(norm, fabs(spectrum[i]));
    }
    size_t size = sizeof(double) * N * N;
    double *a = rig_host(rig, size);
    for (unsigned at = 0; at < N * N; at++)
        for (unsigned i = 0; i < N; i++)
            a[at] += (__builtin_parity((at / N ^ at % N) & i) ? -spectrum[i] : spectrum[i]) / N;
    long matrix = rig_upload(rig, a, size);
    long values = rig_poisoned(rig, sizeof spectrum);
    long info = rig_poisoned(rig, sizeof(int));
    int *work = rig_host(rig, sizeof *work);
    CALL(rig, "cusolverDnDsyevd_bufferSize", rig->handle, WITH_VECTORS, LOWER, N, matrix, N, values,
         rig_at(rig, work));
    long workspace = rig_device(rig, (size_t)*work * sizeof(double));
    TEST(rig, "cusolverDnDsyevd", rig->handle, WITH_VECTORS, LOWER, N, matrix, N, values, workspace,
         *work, info);
    const double *got = rig_download(rig, values, sizeof spectrum);
    const double *vectors = rig_download(rig, matrix, size);
    double allowed = THRESHOLD * N * EPSILON;
    is_without_complaint(rig, info);
    for (size_t j = 0; rig_ok(rig) && j < N; j++) {
        const double *vector = vectors + j * N;
        struct sum length = product_sum(vector, vector, N);
        rig_expect(rig, got[j], spectrum[j], allowed * norm);
        rig_expect(rig, sum_value(&length), 1, allowed);
        for (size_t i = 0; i < N; i++) {
            struct sum image = product_sum(a + i * N, vector, N);
            rig_expect(rig, sum_value(&image), spectrum[j] * vector[i], 2 * allowed * norm);
        }
    }
    rig_end(rig);
}

static void swap_rows(double *a, size_t n, size_t one, size_t other)
{
    for (size_t j = 0; j < n; j++) {
        double kept = a[j * n + one];
        a[j * n + one] = a[j * n + other];
        a[j * n + other] = kept;
    }
}

static void test_lu(struct rig *rig)
{
    enum { N = 129, THRESHOLD = 30 };
    rig_begin(rig, "DGETRF, %dx%d", N, N);
    size_t size = sizeof(double) * N * N;
    double *a = rig_host(rig, size);
    for (size_t i = 0; i < N * N; i++)
        a[i] = random_real(&rig->random, &fp64);
    long matrix = rig_upload(rig, a, size);
    long device_pivots = rig_poisoned(rig, N * sizeof(int));
    long info = rig_poisoned(rig, sizeof(int));
    int *work = rig_host(rig, sizeof *work);
    CALL(rig, "cusolverDnDgetrf_bufferSize", rig->handle, N, N, matrix, N, rig_at(rig, work));
    long workspace = rig_device(rig, (size_t)*work * sizeof(double));
    TEST(rig, "cusolverDnDgetrf", rig->handle, N, N, matrix, N, workspace, device_pivots, info);
    const double *lu = rig_download(rig, matrix, size);
    const int *pivots = rig_download(rig, device_pivots, N * sizeof(int));
    is_without_complaint(rig, info);
    for (size_t i = 0; rig_ok(rig) && i < N; i++)
        if (pivots[i] < 1 || pivots[i] > N)
            rig_stop(rig, TEST_FAILED, "cusolverDnDgetrf gave %d as a pivot", pivots[i]);
        else
            swap_rows(a, N, i, (size_t)pivots[i] - 1);
    /* The 1-norm of A is at most N. */
    for (size_t at = 0; rig_ok(rig) && at < N * N; at++) {
        size_t i = at % N;
        size_t j = at / N;
        struct sum sum = {0};
        for (size_t k = 0; k <= i && k <= j; k++)
            sum_add(&sum, k == i ? 1 : lu[k * N + i], lu[j * N + k]);
        rig_expect(rig, sum_value(&sum), a[at], THRESHOLD * N * N * EPSILON);
    }
    rig_end(rig);
}

void suite_cusolver(struct rig *rig)
{
    rig_begin(rig, "starting");
    rig->handle = MAKE(rig, "cusolverDnCreate", 0);
    if (!rig_end(rig))
        return;
    test_eigenvalues(rig);
    if (rig_is_alive(rig))
        test_lu(rig);
}
