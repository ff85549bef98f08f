/* Each row of A and each column of B is one of a few random patterns. So a large product has few
 * different sums, and every one of its values has a reference. */
#include "verify/product.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

enum { PATTERNS = 16, SLOT_ALIGNMENT = 512 };

/* Tensor cores cut off where others round, and may keep a bit less while they align the terms. */
#define TENSOR_ROUNDOFF 0x1p-22

/* No partial sum may pass this. A library may add the parts of a split sum in the output's format.
 */
static double exact_limit(const struct product *product)
{
    const struct number_format *output = product->arithmetic.output;
    return ldexp(1, output->size == 2 ? output->digits : output->digits - 2);
}

double *product_patterns(struct rig *rig, const struct product *product, size_t count, bool of_b)
{
    const struct number_format *input = product->arithmetic.input;
    size_t k = (size_t)product->k;
    double limit = exact_limit(product);
    long most = (long)fmax(1, fmin(sqrt(limit / (double)k), ldexp(1, input->digits)));
    /* Where even ones would pass the limit, B has gaps. */
    size_t step = of_b ? (size_t)ceil((double)k / limit) : 1;
    double *patterns = heap_alloc(count * k * sizeof *patterns);
    for (size_t i = 0; i < count * k; i++)
        patterns[i] = !product->is_exact            ? random_real(&rig->random, input)
                      : (i % k + i / k) % step == 0 ? (double)random_integer(&rig->random, most)
                                                    : 0;
    return patterns;
}

struct sum product_sum(const double *row, const double *column, long k)
{
    struct sum sum = {0};
    for (long i = 0; i < k; i++)
        sum_add(&sum, row[i], column[i]);
    return sum;
}

void product_set_scalars(struct rig *rig, struct product *product)
{
    const struct number_format *scale = product->arithmetic.output == &fp64 ? &fp64 : &fp32;
    product->one = rig_scalar(rig, scale, 1);
    product->zero = rig_scalar(rig, scale, 0);
    product->lda = product->a_is_transposed ? product->k : product->m;
    product->ldb = product->b_is_transposed ? product->n : product->k;
}

/* The rows of op(A) or the columns of op(B). */
struct factor {
    size_t count, pattern_count;
    double *patterns;
    unsigned char *choices;
};

static struct factor make_factor(struct rig *rig, const struct product *product, bool of_b)
{
    struct factor factor = {(size_t)(of_b ? product->n : product->m)};
    factor.pattern_count = factor.count < PATTERNS ? factor.count : PATTERNS;
    factor.patterns = product_patterns(rig, product, factor.pattern_count, of_b);
    factor.choices = arena_alloc(factor.count);
    for (size_t i = 0; i < factor.count; i++)
        factor.choices[i] =
            (unsigned char)(i < PATTERNS ? i : random_next(&rig->random) % PATTERNS);
    return factor;
}

static long upload_factor(struct rig *rig, const struct product *product,
                          const struct factor *factor, bool lies_along_k)
{
    const struct number_format *input = product->arithmetic.input;
    size_t k = (size_t)product->k;
    size_t size = input->size;
    char *encoded = rig_host(rig, factor->pattern_count * k * size);
    char *matrix = rig_host(rig, factor->count * k * size);
    for (size_t i = 0; i < factor->pattern_count * k; i++)
        number_store(input, encoded, i, factor->patterns[i]);
    for (size_t i = 0; lies_along_k && i < factor->count; i++)
        memcpy(matrix + i * k * size, encoded + factor->choices[i] * k * size, k * size);
    for (size_t at = 0; !lies_along_k && at < k; at++)
        for (size_t i = 0; i < factor->count; i++)
            memcpy(matrix + (at * factor->count + i) * size,
                   encoded + (factor->choices[i] * k + at) * size, size);
    return rig_upload(rig, matrix, factor->count * k * size);
}

static void judge_output(struct rig *rig, const struct product *product, const struct factor *a,
                         const struct factor *b, const void *output)
{
    const struct arithmetic *arithmetic = &product->arithmetic;
    size_t k = (size_t)product->k;
    double roundoff =
        arithmetic->uses_tensor_cores ? TENSOR_ROUNDOFF : ldexp(1, -arithmetic->output->digits);
    double wanted[PATTERNS][PATTERNS] = {0};
    double allowed[PATTERNS][PATTERNS] = {0};
    for (size_t j = 0; j < b->pattern_count; j++)
        for (size_t i = 0; i < a->pattern_count; i++) {
            struct sum sum = product_sum(a->patterns + i * k, b->patterns + j * k, product->k);
            wanted[j][i] = sum_value(&sum);
            allowed[j][i] = product->is_exact ? 0 : sum_bound(&sum, k, roundoff);
        }
    for (size_t j = 0; j < b->count; j++)
        for (size_t i = 0; i < a->count; i++)
            rig_expect(rig, number_load(arithmetic->output, output, j * a->count + i),
                       wanted[b->choices[j]][a->choices[i]], allowed[b->choices[j]][a->choices[i]]);
}

bool product_test(struct rig *rig, const char *title, struct product product, multiplier *multiply)
{
    const struct number_format *output = product.arithmetic.output;
    rig_begin(rig, "%s, %s, %ldx%ldx%ld, %s%s", title, product.arithmetic.input->name, product.m,
              product.n, product.k, product.is_exact ? "exact" : "random",
              product.runs > 10 ? str_format(", %zu runs", product.runs) : "");
    rig->test->uses_tensor_cores = product.arithmetic.uses_tensor_cores;
    struct factor a = make_factor(rig, &product, false);
    struct factor b = make_factor(rig, &product, true);
    product.a = upload_factor(rig, &product, &a, product.a_is_transposed);
    product.b = upload_factor(rig, &product, &b, !product.b_is_transposed);
    product_set_scalars(rig, &product);

    /* cuBLAS picks its kernel by the alignment too. */
    size_t size = a.count * b.count * output->size;
    size_t slot = (size + SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
    long slots = rig_poisoned(rig, slot * product.runs);
    for (size_t run = 0; run < product.runs && rig_ok(rig); run++) {
        product.c = slots + (long)(run * slot);
        multiply(rig, &product);
    }
    const char *outputs = rig_download(rig, slots, slot * product.runs);
    if (rig_ok(rig)) {
        size_t odd = rig_expect_same(rig, output, outputs, size, slot, product.runs);
        judge_output(rig, &product, &a, &b, outputs);
        if (odd && !rig->tally.wrong) {
            rig->tally = (struct tally){.excess = -1};
            judge_output(rig, &product, &a, &b, outputs + odd * slot);
        }
    }
    free(a.patterns);
    free(b.patterns);
    return rig_end(rig);
}
