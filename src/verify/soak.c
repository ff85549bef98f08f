#include "verify/soak.h"

#include <signal.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/progress.h"
#include "verify/suites.h"

#define POOL_SIZE (288L << 20)
/* Rows and columns repeat with a prime period, which no tile or cache line shares. */
enum { PERIOD = 31, THREADS = 256, LONGEST_BATCH = 512, BATCH_MS = 100 };

struct soaker {
    struct rig rig;
    bool is_own;
    struct product product;
    long compare, reference, counters;
    long batch;
    unsigned long products, wrong_products, wrong_words;
};
typedef VEC(struct soaker *) soaker_list;

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number)
{
    is_interrupted = signal_number;
}

/* Uploads one period of a factor that lies along k, and repeats it on the device. */
static long repeat_patterns(struct soaker *soaker, const double *patterns)
{
    struct rig *rig = &soaker->rig;
    const struct number_format *input = soaker->product.arithmetic.input;
    size_t count = PERIOD * (size_t)soaker->product.k;
    void *encoded = rig_host(rig, count * input->size);
    for (size_t i = 0; i < count; i++)
        number_store(input, encoded, i, patterns[i]);
    long size = soaker->product.n * soaker->product.k * (long)input->size;
    long done = (long)(count * input->size);
    long device = rig_device(rig, (size_t)size);
    CALL(rig, "cuMemcpyHtoD_v2", device, rig_at(rig, encoded), done);
    for (; done < size; done *= 2)
        CALL(rig, "cuMemcpyDtoD_v2", device + done, device,
             done < size - done ? done : size - done);
    return device;
}

/* cuwhy's own kernel takes A in columns. */
static long upload_columns(struct soaker *soaker, const double *patterns)
{
    const struct product *product = &soaker->product;
    size_t size = (size_t)(product->m * product->k) * product->arithmetic.input->size;
    void *matrix = rig_host(&soaker->rig, size);
    for (long at = 0; at < product->m * product->k; at++)
        number_store(product->arithmetic.input, matrix, (size_t)at,
                     patterns[at % product->m % PERIOD * product->k + at / product->m]);
    return rig_upload(&soaker->rig, matrix, size);
}

static long upload_reference(struct soaker *soaker, const double *rows, const double *columns)
{
    const struct product *product = &soaker->product;
    const struct number_format *output = product->arithmetic.output;
    size_t size = PERIOD * (size_t)product->m * output->size;
    void *reference = rig_host(&soaker->rig, size);
    for (long j = 0; j < PERIOD; j++)
        for (long i = 0; i < PERIOD; i++) {
            double sum = 0; /* of small integers, so exact */
            for (long at = 0; at < product->k; at++)
                sum += rows[i * product->k + at] * columns[j * product->k + at];
            for (long row = i; row < product->m; row += PERIOD)
                number_store(output, reference, (size_t)(j * product->m + row), sum);
        }
    return rig_upload(&soaker->rig, reference, size);
}

/* A long sum makes the comparison a small part of the work. */
static void prepare(struct soaker *soaker, struct arithmetic arithmetic)
{
    struct rig *rig = &soaker->rig;
    struct product *product = &soaker->product;
    long side = rig->processor_count < 8                      ? 256
                : rig->processor_count < 64 || soaker->is_own ? 1024
                                                              : 2048;
    long depth = side * (arithmetic.uses_tensor_cores ? 16 : 16 / (long)arithmetic.input->size);
    *soaker = (struct soaker){
        *rig, soaker->is_own, .batch = 1,
        .product = {arithmetic, side, side, depth, !soaker->is_own, .is_exact = true}};
    rig_begin(rig, "soak, %s, %ldx%ldx%ld, exact", arithmetic.input->name, side, side, depth);
    rig->test->uses_tensor_cores = arithmetic.uses_tensor_cores;
    if (!rig->kernels)
        kernels_load(rig);
    if (soaker->is_own)
        product->function = kernels_function(
            rig, rig->kernels, str_format("multiply_%s", str_lower(arithmetic.input->name)));
    else if (!rig->handle)
        cublas_start(rig);
    double *rows = product_patterns(rig, product, PERIOD, false);
    double *columns = product_patterns(rig, product, PERIOD, true);
    product->a = soaker->is_own ? upload_columns(soaker, rows) : repeat_patterns(soaker, rows);
    product->b = repeat_patterns(soaker, columns);
    product->c = rig_poisoned(rig, (size_t)(side * side) * arithmetic.output->size);
    product_set_scalars(rig, product);
    soaker->reference = upload_reference(soaker, rows, columns);
    soaker->counters = rig_device(rig, LONGEST_BATCH * sizeof(uint32_t));
    soaker->compare = kernels_function(rig, rig->kernels, "compare");
    free(rows);
    free(columns);
}

static void send_batch(struct soaker *soaker)
{
    struct rig *rig = &soaker->rig;
    const struct product *product = &soaker->product;
    CALL(rig, "cuMemsetD8_v2", soaker->counters, 0, soaker->batch * (long)sizeof(uint32_t));
    for (long i = 0; i < soaker->batch; i++) {
        (soaker->is_own ? kernels_multiply : cublas_multiply)(rig, product);
        kernels_launch(rig, soaker->compare, product->n, THREADS,
                       WORDS(product->c, soaker->reference,
                             soaker->counters + i * (long)sizeof(uint32_t),
                             product->m * (long)product->arithmetic.output->size, PERIOD));
    }
}

static void collect_batch(struct soaker *soaker)
{
    struct rig *rig = &soaker->rig;
    size_t used = rig->remote.used;
    const uint32_t *counters =
        rig_download(rig, soaker->counters, (size_t)soaker->batch * sizeof *counters);
    for (long i = 0; rig_ok(rig) && i < soaker->batch; i++) {
        soaker->products++;
        soaker->wrong_products += counters[i] != 0;
        soaker->wrong_words += counters[i];
    }
    rig->remote.used = used;
}

static double gigaflops(const struct soaker *soaker, unsigned long products, long spent_ms)
{
    const struct product *product = &soaker->product;
    return 2e-6 * (double)(product->m * product->n * product->k) * (double)products /
           (double)(spent_ms > 0 ? spent_ms : 1);
}

static void conclude(struct soaker *soaker, unsigned long timed_products, long spent_ms)
{
    struct rig *rig = &soaker->rig;
    const struct product *product = &soaker->product;
    if (soaker->wrong_products) {
        rig->test->wrong = str_format(
            "%lu of %lu products were wrong, in %lu word%s of 32 bits, where the result is exact",
            soaker->wrong_products, soaker->products, soaker->wrong_words,
            str_plural(soaker->wrong_words));
        rig->test->is_rare = soaker->wrong_products * 100 < soaker->products;
    }
    if (rig_end(rig))
        VEC_PUSH(rig->verification->rates,
                 (struct soak_rate){rig->gpu.number, product->arithmetic.input->name,
                                    soaker->products,
                                    (unsigned long)gigaflops(soaker, timed_products, spent_ms),
                                    (int)product->m, (int)product->k});
}

/* The GPUs work at once, each on a batch that takes it about BATCH_MS. False when none can. */
static bool take_turn(soaker_list soakers)
{
    bool is_working = false;
    long start = clock_ms();
    VEC_EACH_POINTER(soaker, soakers)
        send_batch(soaker);
    VEC_EACH_POINTER(soaker, soakers) {
        collect_batch(soaker);
        if (clock_ms() - start < BATCH_MS && soaker->batch < LONGEST_BATCH)
            soaker->batch *= 2;
        is_working |= rig_ok(&soaker->rig);
    }
    return is_working;
}

static void soak_in(soaker_list soakers, struct arithmetic arithmetic, long duration_ms,
                    double done_before, double share)
{
    VEC_EACH_POINTER(soaker, soakers)
        prepare(soaker, arithmetic);
    /* The first product also loads its kernel, so it is not timed. */
    bool is_working = take_turn(soakers);
    long start = clock_ms();
    long spent = 0;
    while (is_working && spent < duration_ms && !is_interrupted) {
        is_working = take_turn(soakers);
        spent = clock_ms() - start;
        double rate = 0;
        unsigned long wrong = 0;
        VEC_EACH_POINTER(soaker, soakers) {
            rate += gigaflops(soaker, soaker->products ? soaker->products - 1 : 0, spent);
            wrong += soaker->wrong_products;
        }
        progress_show(done_before + share * (double)spent / (double)duration_ms,
                      "%s at %.1f TFLOP/s, %lu wrong", arithmetic.input->name, rate / 1000, wrong);
    }
    VEC_EACH_POINTER(soaker, soakers)
        conclude(soaker, soaker->products - 1, spent);
    soakers.items[0]->rig.verification->soak_ms += (unsigned long)spent;
}

static bool was_able(const struct verification *verification, int gpu)
{
    VEC_EACH_POINTER(test, verification->tests)
        if (test->gpu == gpu && test->end != TEST_COMPLETED && test->end != TEST_SKIPPED &&
            (gpu_test_is_own(test) || str_equal(test->layer, "cublas")))
            return false;
    return true;
}

void soak_run(const struct lineup *lineup, struct verification *verification, long duration_ms)
{
    const struct arithmetic kinds[] = {{&fp32, &fp32}, {&fp64, &fp64}, {&fp16, &fp32, true}};
    const struct object *cublas = lineup_library(lineup, "cublas");
    size_t kind_count = cublas ? COUNT_OF(kinds) : 2;
    soaker_list all = {0};
    VEC_EACH(gpu, verification->gpus) {
        struct soaker *soaker = ARENA_NEW(struct soaker);
        *soaker = (struct soaker){{verification, .gpu = *gpu}, !cublas};
        if (was_able(verification, gpu->number) && lineup_start(lineup, &soaker->rig, NULL) &&
            lineup_take_gpu(&soaker->rig, POOL_SIZE, false) &&
            lineup_open(lineup, &soaker->rig, cublas ? "cublas" : "kernels",
                        cublas ? cublas : lineup->driver))
            VEC_PUSH(all, soaker);
        else
            remote_end(&soaker->rig.remote);
    }
    struct sigaction before;
    sigaction(
        SIGINT,
        &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART | (int)SA_RESETHAND},
        &before);
    for (size_t i = 0; i < kind_count && !is_interrupted; i++) {
        soaker_list alive = {0};
        VEC_EACH_POINTER(soaker, all)
            if (rig_is_alive(&soaker->rig))
                VEC_PUSH(alive, soaker);
        if (alive.count)
            soak_in(alive, kinds[i], duration_ms / (long)kind_count + 1,
                    (double)i / (double)kind_count, 1 / (double)kind_count);
    }
    sigaction(SIGINT, &before, NULL);
    VEC_EACH_POINTER(soaker, all)
        remote_end(&soaker->rig.remote);
}
