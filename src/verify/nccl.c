/* NCCL: an all-reduce of small integers, with a rank on each GPU. */
#include "base/arena.h"
#include "verify/suites.h"

enum { COUNT = 1000003, FLOAT32 = 7, SUM = 0, MOST = 1000 };

struct rank {
    long context, stream, input, output;
};

static bool is_usable(const struct verification *verification, int gpu)
{
    VEC_EACH_POINTER(test, verification->tests)
        if (test->gpu == gpu &&
            (test->end == TEST_BUSY || (gpu_test_is_own(test) && gpu_test_is_bad(test))))
            return false;
    return true;
}

static struct rank prepare_rank(struct rig *rig, int gpu, float *values, float *wanted)
{
    long size = COUNT * sizeof *values;
    struct rank rank = {MAKE(rig, "cuDevicePrimaryCtxRetain", gpu)};
    CALL(rig, "cuCtxSetCurrent", rank.context);
    rank.stream = MAKE(rig, "cuStreamCreate", 0);
    rank.input = MAKE(rig, "cuMemAlloc_v2", size);
    rank.output = MAKE(rig, "cuMemAlloc_v2", size);
    for (size_t i = 0; i < COUNT; i++)
        wanted[i] += values[i] = (float)random_integer(&rig->random, MOST);
    CALL(rig, "cuMemcpyHtoD_v2", rank.input, rig_at(rig, values), size);
    CALL(rig, "cuMemsetD8_v2", rank.output, POISON, size);
    CALL(rig, "cuCtxSynchronize", 0);
    return rank;
}

void suite_nccl(struct rig *rig)
{
    VEC(int) gpus = {0};
    VEC_EACH(gpu, rig->verification->gpus)
        if (is_usable(rig->verification, gpu->number))
            VEC_PUSH(gpus, gpu->number);
    if (!gpus.count)
        return;
    rig_begin(rig, "an all-reduce on %zu GPU%s, exact", gpus.count, str_plural(gpus.count));
    rig->test->gpu = gpus.count > 1 ? ALL_GPUS : gpus.items[0];
    float *values = rig_host(rig, COUNT * sizeof *values);
    float *wanted = rig_host(rig, COUNT * sizeof *wanted);
    int *devices = rig_host(rig, gpus.count * sizeof *devices);
    long *communicators = rig_host(rig, gpus.count * sizeof *communicators);
    struct rank *ranks = arena_array(gpus.count, sizeof *ranks);
    for (size_t i = 0; i < gpus.count; i++)
        ranks[i] = prepare_rank(rig, devices[i] = gpus.items[i], values, wanted);
    CALL(rig, "ncclCommInitAll", rig_at(rig, communicators), (long)gpus.count,
         rig_at(rig, devices));
    CALL(rig, "ncclGroupStart", 0);
    for (size_t i = 0; i < gpus.count; i++)
        TEST(rig, "ncclAllReduce", ranks[i].input, ranks[i].output, COUNT, FLOAT32, SUM,
             communicators[i], ranks[i].stream);
    CALL(rig, "ncclGroupEnd", 0);
    for (size_t i = 0; i < gpus.count; i++) {
        CALL(rig, "cuCtxSetCurrent", ranks[i].context);
        CALL(rig, "cuCtxSynchronize", 0);
        CALL(rig, "cuMemcpyDtoH_v2", rig_at(rig, values), ranks[i].output, COUNT * sizeof *values);
        for (size_t at = 0; rig_ok(rig) && at < COUNT; at++)
            rig_expect(rig, values[at], wanted[at], 0);
    }
    /* Across GPUs it keeps files in /dev/shm until then. */
    for (size_t i = 0; gpus.count > 1 && i < gpus.count; i++)
        CALL(rig, "ncclCommDestroy", communicators[i]);
    CALL(rig, "cuCtxSetCurrent", rig->context);
    rig_end(rig);
}
