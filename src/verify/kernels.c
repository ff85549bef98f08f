/* cuwhy's own kernels, which need nothing but the driver. */
#include <string.h>

#include "base/embedded.h"
#include "process/child.h"
#include "verify/suites.h"

extern const struct embedded_file kernel_files[];

enum { PLAIN_KERNELS, TENSOR_KERNELS };
enum { THREADS = 256, WARP = 32, TILE = 16, FIRST_WITH_TENSOR_CORES = 70 };

static long load(struct rig *rig, int file)
{
    return MAKE(rig, "cuModuleLoadData", rig_text(rig, (const char *)kernel_files[file].start));
}

void kernels_load(struct rig *rig)
{
    rig->kernels = load(rig, PLAIN_KERNELS);
}

long kernels_function(struct rig *rig, long module, const char *name)
{
    return MAKE(rig, "cuModuleGetFunction", module, rig_text(rig, name));
}

void kernels_launch(struct rig *rig, long function, long blocks, long threads,
                    const long *parameters, size_t count)
{
    size_t used = rig->remote.used;
    long *values =
        memcpy(rig_host(rig, count * sizeof *values), parameters, count * sizeof *values);
    long *pointers = rig_host(rig, count * sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        pointers[i] = rig_at(rig, values + i);
    rig->test->call = str_or(rig->test->call, "cuLaunchKernel");
    CALL(rig, "cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, 0, rig_at(rig, pointers),
         0);
    rig->remote.used = used; /* the driver has copied them */
}

void kernels_multiply(struct rig *rig, const struct product *product)
{
    bool by_tiles = product->arithmetic.uses_tensor_cores;
    long count = product->m * product->n;
    kernels_launch(rig, product->function,
                   by_tiles ? count / TILE / TILE : (count + THREADS - 1) / THREADS,
                   by_tiles ? WARP : THREADS,
                   WORDS(product->a, product->b, product->c, product->m, product->n, product->k));
}

static void test_integers(struct rig *rig)
{
    enum { BLOCKS = 1024, ROUNDS = 16 };
    rig_begin(rig, "integer arithmetic, shared memory and barriers");
    uint32_t seed = (uint32_t)random_next(&rig->random);
    long sums = rig_poisoned(rig, BLOCKS * sizeof seed);
    kernels_launch(rig, kernels_function(rig, rig->kernels, "mix"), BLOCKS, THREADS,
                   WORDS(sums, seed, ROUNDS));
    const uint32_t *got = rig_download(rig, sums, BLOCKS * sizeof seed);
    for (uint32_t block = 0; rig_ok(rig) && block < BLOCKS; block++) {
        uint32_t sum = 0;
        for (uint32_t thread = 0; thread < THREADS; thread++) {
            uint32_t value = seed + block * THREADS + thread;
            for (int round = 0; round < ROUNDS; round++)
                value = (value ^ value >> 15) * 0x2c1b3c6d + 1;
            sum += value;
        }
        rig_expect(rig, got[block], sum, 0);
    }
    rig_end(rig);
}

static void test_products(struct rig *rig, struct arithmetic arithmetic)
{
    bool is_tensor = arithmetic.uses_tensor_cores;
    rig_begin(rig, "compiling the %s kernel", arithmetic.input->name);
    long function = kernels_function(rig, is_tensor ? load(rig, TENSOR_KERNELS) : rig->kernels,
                                     str_format("multiply_%s", str_lower(arithmetic.input->name)));
    if (!rig_ok(rig)) {
        rig_end(rig);
        return;
    }
    /* 512 x 512 threads reach every processor of the largest GPU. */
    const struct product products[] = {
        {arithmetic, 512, 512, 512, .is_exact = true, .runs = 2},
        {arithmetic, 512, 512, 96, .runs = 2},
        {arithmetic, 32, 32, 32, .is_exact = true, .runs = MANY_RUNS},
    };
    for (size_t i = 0; i < COUNT_OF(products) && rig_is_alive(rig); i++) {
        struct product product = products[i];
        product.function = function;
        product_test(rig, is_tensor ? "a product on tensor cores" : "a product", product,
                     kernels_multiply);
    }
}

void suite_kernels(struct rig *rig)
{
    rig_begin(rig, "compiling PTX");
    kernels_load(rig);
    if (!rig_end(rig))
        return;
    test_integers(rig);
    const struct arithmetic kinds[] = {{&fp64, &fp64}, {&fp32, &fp32}, {&fp16, &fp32, true}};
    for (size_t i = 0; i < COUNT_OF(kinds) && rig_is_alive(rig); i++)
        if (!kinds[i].uses_tensor_cores || rig->gpu.sm >= FIRST_WITH_TENSOR_CORES)
            test_products(rig, kinds[i]);
}
