#include <math.h>

#include "collect/kernels/values.h"
#include "facts/kernel_names.h"
#include "unit.h"

enum { HALF, BRAIN, SINGLE, DOUBLE, INT, LONG, BYTES = 4096 };

static uint64_t state = 1;

static double uniform(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(state >> 11) + 0.5) / 0x1p53;
}

static double normal(void)
{
    return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

static double weights(void)
{
    return 0.02 * normal();
}

static double activations(void)
{
    return fmax(0, 3 * normal());
}

static double shares(void)
{
    return exp(-8 * uniform());
}

static double near_one(void)
{
    return 0.5 + uniform();
}

static double nearly_constant(void)
{
    return 0.9999 + 1e-5 * normal();
}

static double overflowing(void)
{
    return uniform() < 0.05 ? INFINITY : 12000 * normal() / 2;
}

static double masked(void)
{
    return uniform() < 0.5 ? -INFINITY : normal();
}

static double indices(void)
{
    return floor(50000 * uniform());
}

static double labels(void)
{
    return floor(11 * uniform()) - 1;
}

static double offsets(void)
{
    return floor(4e6 * normal());
}

static uint64_t bits_of(size_t type, double value)
{
    float single = (float)value;
    uint32_t word;
    uint64_t wide;
    memcpy(&word, &single, sizeof word);
    memcpy(&wide, &value, sizeof wide);
    uint64_t sign = word >> 31 << 15;
    switch (type) {
    case HALF:
        if (fabs(value) < 0x1p-14)
            return sign | (uint64_t)(fabs(value) * 0x1p24);
        return sign | (fabs(value) > 65504 ? 0x7c00 : ((word & INT32_MAX) >> 13) - (112 << 10));
    case BRAIN: return word >> 16;
    case SINGLE: return word;
    case DOUBLE: return wide;
    default: return (uint64_t)(int64_t)value;
    }
}

/* How many of 20 buffers are taken for another type, with nothing but their bits to go by. */
static int mistakes(size_t type, double (*next)(void), size_t size)
{
    static unsigned char buffer[BYTES];
    const struct value_type *wanted = value_type_at(type);
    int count = 0;
    for (int trial = 0; trial < 20; trial++) {
        for (size_t at = 0; at < size; at += wanted->bytes) {
            uint64_t bits = bits_of(type, next());
            memcpy(buffer + at, &bits, wanted->bytes);
        }
        count +=
            values_type((struct bytes){buffer, size}, (struct bytes){0}, &(struct type_hints){0})
                .type != wanted;
    }
    return count;
}

static void floats_are_known_by_their_bits(void **unused)
{
    (void)unused;
    double (*const kinds[])(void) = {normal,   weights,     activations, shares,
                                     near_one, overflowing, masked};
    for (size_t type = HALF; type <= DOUBLE; type++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            /* FP16 near 1 has the very bits of BF16 between 0.00003 and 0.1. */
            if (type != HALF || kinds[i] != near_one)
                assert_int_equal(mistakes(type, kinds[i], BYTES), 0);
}

static void a_float_is_not_taken_for_two_narrower_ones(void **unused)
{
    (void)unused;
    double (*const kinds[])(void) = {normal, weights, shares, nearly_constant};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t size = 64; size <= BYTES; size *= 4)
            assert_int_equal(mistakes(SINGLE, kinds[i], size), 0);
}

static void integers_are_known_by_their_bits(void **unused)
{
    (void)unused;
    double (*const kinds[])(void) = {indices, labels, offsets};
    for (size_t type = INT; type <= LONG; type++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            assert_int_equal(mistakes(type, kinds[i], BYTES), 0);
}

static void a_kernel_has_a_short_name(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"_Z7overrunPfl", "overrun"},
        {"_Z7depositIfEvPKT_PS0_", "deposit<float>"},
        {"_ZN12_GLOBAL__N_14stepEv", "step"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_"
         "11FillFunctorIfEESt5arrayIPcLm1EEEEviT0_T1_",
         "at::native::vectorized_elementwise_kernel<FillFunctor, ...>"},
        {"_ZN7cutlass6KernelINS_4conv", "cutlass::Kernel<...>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(kernel_name_read(cases[i][0]).brief, cases[i][1]);
}

static void a_parameter_gives_its_type(void **unused)
{
    (void)unused;
    struct kernel_name name = kernel_name_read("_Z1kPK6__halfPdPvlPPfPj");
    const char *const types[] = {"FP16", "FP64", "", "", "", "32-bit integer", ""};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_string_equal(str_or(row_text(kernel_declared_type(&name, i), "name"), ""), types[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_known_by_their_bits),
        cmocka_unit_test(a_float_is_not_taken_for_two_narrower_ones),
        cmocka_unit_test(integers_are_known_by_their_bits),
        cmocka_unit_test(a_kernel_has_a_short_name),
        cmocka_unit_test(a_parameter_gives_its_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
