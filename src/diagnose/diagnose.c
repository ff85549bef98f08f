#include "diagnose/diagnose.h"

#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/machine/driver.h"
#include "collect/machine/host.h"
#include "collect/machine/spelling.h"
#include "collect/mpi/launchers.h"
#include "collect/packages/origins.h"
#include "collect/process/program.h"
#include "collect/trace/parts.h"
#include "diagnose/target.h"
#include "diagnose/targets/saved.h"
#include "rules/rules.h"

/* The driver is asked once, however many targets there are. */
static void ask_driver(const struct diagnosis_request *request, struct machine *machine)
{
    static const struct machine *asked;
    if (request->given_machine || !fs_is_host(request->fs) || !machine->module_loaded)
        return;
    if (!asked) {
        driver_ask(&request->environment, machine);
        asked = memcpy(ARENA_NEW(struct machine), machine, sizeof *machine);
    }
    *machine = *asked;
}

static bool replay(const struct diagnosis_request *request, const char *path,
                   struct evidence *evidence, struct error *error)
{
    struct error why;
    const char *refused = request->entry ? "--entry" : NULL;
    VEC_EACH_POINTER(setting, request->environment.given)
        if (!pattern_matches("^(CUDA_(VISIBLE|DEVICE|FORCE|DISABLE|CACHE)|NVIDIA)_", setting))
            refused = str_format("--env %s", setting);
    if (refused)
        return error_set(
            error,
            "%s would change what loads, and a snapshot holds no files; check the target itself",
            refused);
    *evidence = (struct evidence){0};
    if (!saved_read(request->fs, path, evidence, &why))
        return error_set(error, "cannot read %s: %s", request->target, why.message);
    evidence->snapshot = request->target;
    VEC_EACH_POINTER(setting, request->environment.given)
        VEC_PUSH(evidence->environment.given, setting);
    if (request->given_machine)
        saved_move_to(evidence, request->given_machine);
    /* They were proven for the machine and the settings of that time. */
    if (request->given_machine || request->environment.given.count)
        evidence->proofs.count = 0;
    return true;
}

static bool replay_ranks(const struct diagnosis_request *request, str_list paths,
                         struct evidence *evidence, struct error *error)
{
    evidence_list parts = {0};
    VEC(struct unchecked) unread = {0};
    VEC_EACH_POINTER(path, paths) {
        struct diagnosis_request one = *request;
        struct evidence *part = ARENA_NEW(struct evidence);
        one.target = path_join(request->target, path_name(path));
        if (!replay(&one, path, part, error))
            VEC_PUSH(unread, (struct unchecked){one.target, error->message});
        else if (part->run)
            VEC_PUSH(parts, part);
        else
            VEC_PUSH(unread, (struct unchecked){one.target, "it holds no run"});
    }
    if (!parts.count)
        return error_set(error,
                         "%s holds snapshots, but none of a run that can be read; compare them "
                         "with `cuwhy diff`, or check one",
                         request->target);
    *evidence = parts_merge(parts);
    evidence->snapshot = request->target;
    VEC_EACH(gap, unread)
        VEC_PUSH(evidence->gaps, *gap);
    return true;
}

struct collector *diagnose_start(const struct diagnosis_request *request, struct evidence *evidence)
{
    struct collector *collector = ARENA_NEW(struct collector);
    *evidence = (struct evidence){.target = request->target, .environment = request->environment};
    *collector = (struct collector){{request->imagined ? request->imagined : request->fs,
                                     &evidence->environment,
                                     request->given_machine ? driver_file_is_installed : NULL},
                                    request->fs,
                                    evidence,
                                    .wants_build_ids = request->wants_everything,
                                    .is_trial = request->is_trial};
    evidence->host = host_name(request->fs, &request->environment);
    evidence->machine = request->given_machine ? *request->given_machine : host_read(request->fs);
    return collector;
}

static bool needs_driver(const struct evidence *evidence)
{
    VEC_EACH_POINTER(process, evidence->processes)
        if (!process->trusts_driver && process_uses_driver(process))
            return true;
    return false;
}

void diagnose_finish(const struct diagnosis_request *request, struct collector *collector)
{
    struct evidence *evidence = collector->evidence;
    if (!evidence->image && (request->wants_everything || needs_driver(evidence)))
        ask_driver(request, &evidence->machine);
    VEC_EACH_POINTER(loader, collector->loaders)
        if (!loader_process(loader)->trusts_driver)
            program_read_library_code(loader, &evidence->machine);
    if (!evidence->run)
        mpi_find_launchers(collector);
    spelling_collect(evidence);
    origins_assign(collector, request->wants_origins || evidence_is_distributed(evidence));
}

void diagnose_judge(const struct diagnosis_request *request, struct diagnosis *diagnosis)
{
    diagnosis->conclusions = rules_apply(&diagnosis->evidence);
    conclusions_drop(&diagnosis->conclusions, request->ignored_ids);
}

/* `*collector` stays as it is for a snapshot. */
static bool collect(const struct diagnosis_request *request, struct evidence *evidence,
                    struct collector **collector, struct error *error)
{
    const char *path = request->target && *request->target && request->meaning == TARGET_BY_CONTENT
                           ? environment_absolute(&request->environment, request->target)
                           : NULL;
    if (path && saved_is(request->fs, path))
        return replay(request, path, evidence, error);
    str_list parts = path ? saved_in_folder(request->fs, path) : (str_list){0};
    if (parts.count && !fs_exists(request->fs, path_join(path, "bin")) &&
        !fs_exists(request->fs, path_join(path, "lib")))
        return replay_ranks(request, parts, evidence, error);
    *collector = diagnose_start(request, evidence);
    struct target target = {request, *collector};
    const struct target_kind *kind = target_recognise(&target, error);
    if (!kind || !target_collect(kind, &target, error))
        return false;
    diagnose_finish(request, *collector);
    return true;
}

bool diagnose_collect(const struct diagnosis_request *request, struct evidence *evidence,
                      struct error *error)
{
    struct collector *unused;
    return collect(request, evidence, &unused, error);
}

static bool blames_a_file(const struct conclusions *conclusions)
{
    VEC_EACH_POINTER(finding, conclusions->findings)
        if (finding->severity > SEVERITY_NOTE && finding->suspects.count)
            return true;
    return false;
}

struct diagnosis *diagnose(const struct diagnosis_request *request, struct error *error)
{
    struct diagnosis *diagnosis = ARENA_NEW(struct diagnosis);
    struct collector *collector = NULL;
    if (!collect(request, &diagnosis->evidence, &collector, error))
        return NULL;
    diagnose_judge(request, diagnosis);
    /* The advice names the owner of a faulty file, and a healthy target is spared the look-up. */
    if (collector && !request->wants_origins && !request->is_trial &&
        blames_a_file(&diagnosis->conclusions)) {
        origins_assign(collector, true);
        diagnose_judge(request, diagnosis);
    }
    return diagnosis;
}
