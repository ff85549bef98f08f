#include "verify/verify.h"

#include "base/arena.h"
#include "base/map.h"
#include "base/progress.h"
#include "base/version.h"
#include "facts/gpus.h"
#include "process/child.h"
#include "verify/soak.h"
#include "verify/suites.h"

#define POOL_SIZE (256L << 20)
enum { USUAL_LIMIT_MS = 30000, NO_DEVICE = 100, STUB_LIBRARY = 34 };

static const struct rung {
    const char *layer;
    void (*run)(struct rig *rig);
    bool is_own, wants_new_process, spans_gpus;
} ladder[] = {
    {"memory", suite_memory, true},
    {"kernels", suite_kernels, true},
    {"cublas", suite_cublas},
    {"cublaslt", suite_cublaslt},
    {"cublas", suite_cublas_again, .wants_new_process = true},
    {"cusolver", suite_cusolver},
    {"cufft", suite_cufft},
    {"cusparse", suite_cusparse},
    {"cudnn", suite_cudnn},
    {"nvrtc", suite_nvrtc},
    {"nccl", suite_nccl, .spans_gpus = true},
};

str_list verify_components(void)
{
    str_list components = {0};
    for (size_t i = 0; i < COUNT_OF(ladder); i++)
        if (!ladder[i].is_own)
            str_list_add_once(&components, ladder[i].layer);
    return components;
}

struct climb {
    struct verification *verification;
    struct rig rig;
    const struct lineup *holder; /* whose libraries the rig's probe has */
    struct map done;
    struct map lost_gpus;
};

static const char *gpu_key(int number)
{
    return str_format("%d", number);
}

static bool ready_rig(struct climb *climb, const struct lineup *lineup,
                      const struct tested_gpu *gpu, const struct rung *rung)
{
    struct rig *rig = &climb->rig;
    bool is_unused = climb->holder == lineup && rig->remote.pid && !rig->pool_size;
    if (climb->holder == lineup && rig_is_alive(rig) && rig->gpu.number == gpu->number &&
        !rung->wants_new_process)
        return true;
    climb->holder = lineup;
    rig->gpu = *gpu;
    if ((is_unused || lineup_start(lineup, rig, NULL)) &&
        lineup_take_gpu(rig, POOL_SIZE, rung == ladder))
        return true;
    map_put(&climb->lost_gpus, gpu_key(gpu->number), climb);
    rig->pool = 0;
    return false;
}

/* The driver compiles all of a library that is older than the GPU, which can take many minutes. */
static void excuse_slow_start(struct rig *rig)
{
    const char *needed = row_text(gpu_architecture(rig->gpu.sm), "first_toolkit");
    if (rig->test->end != TEST_HUNG || gpu_test_is_own(rig->test) ||
        !version_below(rig->library->identity.cuda, needed))
        return;
    rig->test->end = TEST_SKIPPED;
    rig->test->problem = str_format("%s; it is older than the GPU, so the driver may still have "
                                    "been compiling it (--timeout waits longer)",
                                    rig->test->problem);
}

static void climb_rung(struct climb *climb, const struct lineup *lineup,
                       const struct tested_gpu *gpu, const struct rung *rung)
{
    const struct object *library =
        rung->is_own ? lineup->driver : lineup_library(lineup, rung->layer);
    if (!library || map_get(&climb->lost_gpus, gpu_key(gpu->number)))
        return;
    const char *copy =
        str_format("%s %d %s", rung->layer, rung->spans_gpus ? ALL_GPUS : gpu->number,
                   lineup_key(lineup, library));
    const char *key = str_format("%td %s", rung - ladder, copy);
    if (map_get(&climb->done, key) || map_get(&climb->done, copy))
        return;
    map_put(&climb->done, key, climb);
    if (!ready_rig(climb, lineup, gpu, rung))
        return;
    bool has_opened = lineup_open(lineup, &climb->rig, rung->layer, library);
    if (has_opened)
        rung->run(&climb->rig);
    excuse_slow_start(&climb->rig);
    /* One crash or hang of a library is enough. */
    if (!has_opened || !climb->rig.remote.pid)
        map_put(&climb->done, copy, climb);
}

typedef VEC(struct lineup) lineup_list;

static const struct object *driver_of(const struct process_model *process)
{
    const struct object *driver = process_find(process, "libcuda");
    return driver && driver->state == OBJECT_LOADED ? driver : NULL;
}

static lineup_list find_lineups(const struct verify_request *request,
                                const struct evidence *evidence, struct fs *fs)
{
    const struct object *any_driver = NULL;
    VEC_EACH_POINTER(process, evidence->processes)
        any_driver = any_driver ? any_driver : driver_of(process);
    long limit_ms = request->limit_ms ? request->limit_ms
                                      : 1000L * child_probe_seconds(&evidence->environment,
                                                                    USUAL_LIMIT_MS / 1000);
    str_list components = verify_components();
    lineup_list lineups = {0};
    /* The one with the most libraries comes first, so that it serves most of the tests. */
    for (size_t wanted = components.count + 1; any_driver && wanted-- > 0;)
        VEC_EACH_POINTER(process, evidence->processes) {
            struct lineup lineup = {
                process, driver_of(process) ? driver_of(process) : any_driver, fs,
                process->environment ? process->environment : &evidence->environment, limit_ms};
            size_t count = 0;
            VEC_EACH_POINTER(component, components)
                count += lineup_library(&lineup, component) != NULL;
            if (count == wanted && !process->ceiling &&
                (count || (driver_of(process) && !lineups.count)))
                VEC_PUSH(lineups, lineup);
        }
    return lineups;
}

/* False when there are none to test. */
static bool find_gpus(struct climb *climb, const struct lineup *lineup)
{
    struct verification *verification = climb->verification;
    climb->holder = lineup;
    if (!lineup_start(lineup, &climb->rig, verification)) {
        const struct gpu_test *start = climb->rig.test;
        verification->gpus.count = 0;
        if (start->status == NO_DEVICE)
            verification->no_gpu = "the driver finds no GPU";
        else if (start->status == STUB_LIBRARY)
            verification->no_gpu = str_format("%s is a stub, and no driver", start->library);
        else if (!gpu_test_is_bad(start))
            verification->no_gpu = start->problem;
        verification->tests.count -= verification->no_gpu != NULL;
    } else if (!verification->gpus.count) {
        verification->no_gpu = "the driver finds no GPU";
    }
    return verification->gpus.count;
}

static bool choose_gpu(struct verification *verification, int number, struct error *error)
{
    const struct tested_gpu *chosen = verification_gpu(verification, number);
    size_t count = verification->gpus.count;
    if (!chosen)
        return error_set(error, "--device %d: %zu GPU%s visible, and the first is number 0", number,
                         count, count == 1 ? " is" : "s are");
    verification->gpus.items[0] = *chosen;
    verification->gpus.count = 1;
    return true;
}

static void climb_ladder(struct climb *climb, lineup_list lineups)
{
    struct verification *verification = climb->verification;
    VEC_EACH(lineup, lineups) {
        VEC_EACH(gpu, verification->gpus)
            for (size_t i = 0; i < COUNT_OF(ladder); i++)
                if (!ladder[i].spans_gpus)
                    climb_rung(climb, lineup, gpu, &ladder[i]);
        /* The last GPU's probe is still there. */
        for (size_t at = verification->gpus.count; at-- > 0;)
            for (size_t i = 0; i < COUNT_OF(ladder); i++)
                if (ladder[i].spans_gpus)
                    climb_rung(climb, lineup, &verification->gpus.items[at], &ladder[i]);
    }
}

struct verification *verify(const struct verify_request *request, const struct evidence *evidence,
                            struct fs *fs, struct error *error)
{
    struct verification *verification = ARENA_NEW(struct verification);
    struct climb climb = {verification, {verification}};
    lineup_list lineups = find_lineups(request, evidence, fs);
    verification->seed = request->seed;
    if (!lineups.count)
        verification->no_gpu = "no libcuda.so.1 would load, so there is no driver and no GPU";
    bool has_gpus = lineups.count && find_gpus(&climb, lineups.items);
    bool is_refused = has_gpus && request->device != ALL_GPUS &&
                      !choose_gpu(verification, request->device, error);
    if (has_gpus && !is_refused)
        climb_ladder(&climb, lineups);
    remote_end(&climb.rig.remote);
    if (has_gpus && !is_refused && request->soak_ms)
        soak_run(lineups.items, verification, request->soak_ms);
    progress_clear();
    return is_refused ? NULL : verification;
}
