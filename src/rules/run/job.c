#include "rules/run/job.h"

#include "base/map.h"
#include "base/path.h"
#include "base/pattern.h"
#include "facts/libraries.h"
#include "facts/table.h"
#include "judge/describe.h"
#include "rules/families.h"

enum { MOST_SHOWN = 8 };

/* `mpi` may be NULL. */
static void advise_launching(struct finding *finding, const char *launcher,
                             const struct object *mpi, const char *title)
{
    const char *plugin = "pmix";
    if (mpi && str_equal(mpi->identity.member.protocol, "PMI"))
        plugin = "pmi2";
    if (str_equal(launcher, "srun"))
        finding_add_action(finding, action_run(RUN_INSPECTS, "srun --mpi=list"),
                           "give srun the plugin for %s, such as --mpi=%s; this lists them", title,
                           plugin);
    const char *prefix = NULL;
    if (mpi)
        prefix = pattern_capture("^(.+)/lib(?:64)?/[^/]+$", mpi->real_path);
    const char *where = prefix ? str_format(", usually in %s/bin", prefix) : "";
    finding_add_advice(finding, NULL, "start it with the mpiexec of %s%s", title, where);
}

/* Ranks that each took themselves for a whole job. */
static void check_singles(struct judge *judge, traced_list ranks)
{
    traced_list singles = {0};
    VEC_EACH_POINTER(rank, ranks)
        if ((rank->mpi_rank_count == 1 && (rank->rank_count > 1 || rank->rank > 0)) ||
            (!rank->mpi_rank_count && rank->mpi_rank == 0 && rank->rank > 0))
            VEC_PUSH(singles, rank);
    if (!singles.count ||
        row_is(table_find("rank-variables", "launcher", singles.items[0]->launcher), "own_mpi",
               "yes"))
        return;
    const struct traced_process *first = singles.items[0];
    const struct object *mpi = first->model ? process_mpi(first->model) : NULL;
    const char *title = "the program's MPI";
    if (mpi)
        title = describe_library(mpi);
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_ERROR, "mpi-launcher-mismatch", STAGE_RUN, NULL,
        "the ranks ran as separate single jobs: %s does not understand the launcher", title);
    if (mpi)
        describe_object(finding, mpi);
    finding_add_evidence(finding, "%s, started by %s, each saw itself as rank 0 of 1",
                         traced_labels(singles), str_or(first->launcher, "a launcher"));
    finding->symptom = "every process does all the work alone, and the job can still exit 0";
    advise_launching(finding, first->launcher, mpi, title);
}

static const char *gpu_name(const struct gpu_use *use)
{
    if (!use->uuid)
        return str_format("GPU %d", use->number);
    return str_format("GPU %d (%.12s)", use->number, use->uuid);
}

void job_describe_gpus(struct finding *finding, traced_list ranks)
{
    size_t shown = 0;
    VEC_EACH_POINTER(rank, ranks) {
        str_list gpus = {0};
        str_list by_thread = {0};
        VEC_EACH(use, rank->gpus) {
            str_list_add_once(&gpus, gpu_name(use));
            const char *thread = use->thread == rank->pid ? "the main thread" : "another thread";
            str_list_add_once(&by_thread, str_format("%s in %s", gpu_name(use), thread));
        }
        if (gpus.count && shown++ < MOST_SHOWN)
            finding_add_evidence(finding, "%s used %s", traced_label(rank),
                                 str_join_some(gpus.count > 1 ? by_thread : gpus, 4));
    }
}

/* The GPU that it joined NCCL with, or the only one that it used. */
static const char *main_gpu(const struct traced_process *rank)
{
    const char *only = rank->gpus.count ? rank->gpus.items[0].uuid : NULL;
    VEC_EACH(use, rank->gpus)
        if (!str_equal(use->uuid, only))
            only = NULL;
    return str_or(rank->joined_gpu, only);
}

static const char *needs_own_gpu(const struct traced_process *rank)
{
    VEC_EACH_POINTER(object, traced_objects(rank))
        if (table_find("own-gpu", "component", object->identity.component))
            return library_title(object->identity.component);
    return rank->has_joined ? "NCCL" : NULL;
}

static size_t count_idle_gpus(const struct judge *judge, traced_list ranks,
                              const struct traced_process *sharer)
{
    const struct machine *machine = judge->machine;
    if (sharer->model && sharer->model->machine)
        machine = sharer->model->machine;
    str_list used = {0};
    VEC_EACH_POINTER(rank, ranks)
        VEC_EACH(use, rank->gpus)
            if (str_equal(rank->host, sharer->host))
                str_list_add_once(&used, use->uuid);
    return machine->gpus.count - min_size(used.count, machine->gpus.count);
}

static void check_sharing(struct judge *judge, traced_list ranks)
{
    struct map first_user = {0};
    const char *shared = NULL;
    VEC_EACH_POINTER(rank, ranks) {
        const char *gpu = main_gpu(rank);
        if (gpu && map_has(&first_user, gpu))
            shared = str_or(shared, gpu);
        if (gpu)
            map_put(&first_user, gpu, rank);
    }
    traced_list sharers = {0};
    VEC_EACH_POINTER(rank, ranks)
        if (str_equal(main_gpu(rank), shared))
            VEC_PUSH(sharers, rank);
    if (!sharers.count)
        return;
    const char *library = needs_own_gpu(sharers.items[0]);
    size_t idle = count_idle_gpus(judge, ranks, sharers.items[0]);
    enum severity severity = SEVERITY_NOTE;
    const char *detail = "";
    const char *symptom = "they take turns on it, and share its memory";
    if (library) {
        severity = run_has_failed(judge->evidence->run) ? SEVERITY_ERROR : SEVERITY_WARNING;
        detail = str_format(", which %s does not allow", library);
        symptom = "creating the communicator fails with \"invalid usage\", or a collective hangs";
    } else if (idle) {
        severity = SEVERITY_WARNING;
        detail = str_format(", and leave %zu other%s unused", idle, str_plural(idle));
    }
    struct finding *finding =
        conclusions_add(judge->conclusions, severity, "ranks-share-gpu", STAGE_RUN, KEY(shared),
                        "%s use the same GPU%s", traced_labels(sharers), detail);
    job_describe_gpus(finding, ranks);
    finding->symptom = symptom;
    if (idle)
        finding_add_advice(finding, NULL,
                           "have each rank, and each of its threads, select its own GPU first: "
                           "cudaSetDevice(local_rank)");
    else
        finding_add_advice(finding, NULL, "start no more ranks on a node than it has GPUs");
}

static const char *release_of(const struct object *object)
{
    if (!object->identity.version && object->identity.build_id)
        return str_format("build %.8s", object->identity.build_id);
    return object->identity.version;
}

/* In the order in which differences matter. */
enum origin { ORIGIN_STACK, ORIGIN_OTHER, ORIGIN_SYSTEM };

static enum origin origin_of(const struct object *object)
{
    if (object_kind(object))
        return ORIGIN_STACK;
    return path_is_system_library(object->path) ? ORIGIN_SYSTEM : ORIGIN_OTHER;
}

static void report_difference(struct judge *judge, traced_list ranks, const struct object *sample)
{
    const char *stem = library_stem(sample->name);
    struct copy_users {
        const struct object *object;
        traced_list ranks;
    };
    VEC(struct copy_users) variants = {0};
    VEC_EACH_POINTER(rank, ranks)
        VEC_EACH_POINTER(object, traced_objects(rank)) {
            if (object->state != OBJECT_LOADED || object->is_aside ||
                !str_equal(library_stem(object->name), stem))
                continue;
            struct copy_users *variant = NULL;
            VEC_EACH(known, variants)
                if (str_equal(release_of(known->object), release_of(object)))
                    variant = known;
            if (!variant) {
                VEC_PUSH(variants, (struct copy_users){object});
                variant = VEC_LAST(variants);
            }
            VEC_PUSH(variant->ranks, rank);
            break;
        }
    bool is_system = origin_of(sample) == ORIGIN_SYSTEM;
    struct finding *finding = judge_finding_of(judge, "ranks-differ");
    if (is_system && finding)
        return;
    enum severity severity = is_system ? SEVERITY_NOTE : SEVERITY_WARNING;
    if (!finding)
        finding =
            conclusions_add(judge->conclusions, severity, "ranks-differ", STAGE_RUN, KEY(stem),
                            "the ranks load different copies of %s", object_label(sample));
    VEC_EACH(variant, variants)
        if (finding->evidence.count < MOST_SHOWN)
            finding_add_evidence(finding, "%s: %s  %s  %s", traced_labels(variant->ranks),
                                 str_or(release_of(variant->object), "?"), variant->object->path,
                                 object_reason(variant->object));
    finding->symptom = "the ranks can disagree on a protocol or a result, and then fail or hang";
    if (!finding->fixes.count)
        finding_add_advice(finding, NULL,
                           "give every rank the same files and the same LD_LIBRARY_PATH");
}

static void check_libraries(struct judge *judge, traced_list ranks)
{
    struct map first_copy = {0};
    struct map listed = {0};
    object_list differing = {0};
    const struct process_model *last = NULL;
    VEC_EACH_POINTER(rank, ranks) {
        if (!rank->model || rank->model == last)
            continue;
        last = rank->model;
        struct map own = {0};
        VEC_EACH_POINTER(object, last->objects) {
            const char *stem = library_stem(object->name);
            if (object->state != OBJECT_LOADED || object->is_aside ||
                object->identity.is_driver_part || map_has(&own, stem))
                continue;
            map_put(&own, stem, NULL);
            const struct object *first = map_get(&first_copy, stem);
            if (!first)
                map_put(&first_copy, stem, object);
            else if (release_of(first) && release_of(object) &&
                     !str_equal(release_of(first), release_of(object)) && !map_has(&listed, stem)) {
                map_put(&listed, stem, NULL);
                VEC_PUSH(differing, object);
            }
        }
    }
    size_t before = judge->conclusions->findings.count;
    for (enum origin origin = ORIGIN_STACK; origin < ORIGIN_SYSTEM; origin++)
        VEC_EACH_POINTER(object, differing)
            if (origin_of(object) == origin)
                report_difference(judge, ranks, object);
    /* One library of the system is named, and only if no other differs. */
    VEC_EACH_POINTER(object, differing)
        if (origin_of(object) == ORIGIN_SYSTEM && judge->conclusions->findings.count == before)
            report_difference(judge, ranks, object);
}

static void note_absent_ranks(struct judge *judge, traced_list ranks)
{
    size_t count = (size_t)ranks.items[0]->rank_count;
    if (count <= ranks.count)
        return;
    const char *why =
        "they ran elsewhere; run `cuwhy run -o DIR/` as each rank, then `cuwhy check DIR`";
    if (judge->evidence->run->part_count)
        why = "they saved nothing; they may have been killed at once, with their node or by the "
              "launcher";
    unchecked_add(judge->conclusions,
                  str_format("%zu of the %zu ranks", count - ranks.count, count), "%s", why);
}

void rules_job(struct judge *judge)
{
    job_ranks_list jobs = run_jobs(judge->evidence->run);
    VEC_EACH(ranks, jobs) {
        if (!judge_finding_of(judge, "mpi-launcher-mismatch"))
            check_singles(judge, *ranks);
        if (!judge_finding_of(judge, "ranks-share-gpu"))
            check_sharing(judge, *ranks);
        check_libraries(judge, *ranks);
        note_absent_ranks(judge, *ranks);
    }
}
