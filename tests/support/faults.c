/* Stands in front of a cuBLAS, real or not, and plants the fault that $FAULT names. */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static void *real(const char *library, const char *name)
{
    return dlsym(dlopen(library, RTLD_LAZY), name);
}

static int has_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void copy(const char *how, void *to, const void *from, size_t size)
{
    ((int (*)(void *, const void *, size_t))real("libcuda.so.1", how))(to, from, size);
}

int cublasDdot_v2(void *handle, int n, void *x, int x_step, void *y, int y_step, double *result)
{
    static int calls;
    int status = ((__typeof__(&cublasDdot_v2))real(getenv("REAL"), "cublasDdot_v2"))(
        handle, n, x, x_step, y, y_step, result);
    if (has_fault("dot"))
        *result *= 1.005 + 1e-4 * (calls++ % 7);
    if (has_fault("process")) /* within rounding, and the same all through one process */
        *result *= 1 + 0x1p-52 * (getpid() % 997) * (n == 100000);
    return status;
}

int cublasSgemm_v2(void *handle, int a_turned, int b_turned, int m, int n, int k, void *alpha,
                   void *a, int lda, void *b, int ldb, void *beta, float *c, int ldc)
{
    enum { NOT_INITIALIZED = 1, ALLOC_FAILED = 3, NOT_SUPPORTED = 15 };
    static int calls;
    calls++;
    if (has_fault("crash")) {
        fputs("about to crash \033[2J\n", stderr);
        raise(SIGSEGV);
    }
    while (has_fault("hang"))
        pause();
    if (has_fault("unwritten") && m == 99)
        return 0;
    if (m == 99 && (has_fault("status") || has_fault("full") || has_fault("unsupported")))
        return has_fault("status") ? NOT_INITIALIZED
               : has_fault("full") ? ALLOC_FAILED
                                   : NOT_SUPPORTED;
    int status = ((__typeof__(&cublasSgemm_v2))real(getenv("REAL"), "cublasSgemm_v2"))(
        handle, a_turned, b_turned, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    int is_flipped = (has_fault("bit") && calls % 1000 == 0) ||
                     (has_fault("soak") && a_turned && !b_turned && calls % 3 == 0);
    if (!is_flipped && !has_fault("wander"))
        return status;
    union {
        float value;
        uint32_t bits;
    } column[16];
    copy("cuMemcpyDtoH_v2", column, c, sizeof column);
    column[3].bits ^= is_flipped ? 1U : 0U;
    for (int i = 0; !is_flipped && i < 16; i++)
        column[i].value *= 1 + 1e-6F * (float)(1 + calls % 4);
    copy("cuMemcpyHtoD_v2", c, column, sizeof column);
    return status;
}
