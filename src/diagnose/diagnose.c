#include "diagnose/diagnose.h"

#include <string.h>

#include "base/arena.h"
#include "base/pattern.h"
#include "collect/driver.h"
#include "collect/host.h"
#include "collect/packages/origins.h"
#include "collect/program.h"
#include "collect/saved.h"
#include "diagnose/target.h"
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
    return true;
}

bool diagnose_collect(const struct diagnosis_request *request, struct evidence *evidence,
                      struct error *error)
{
    struct survey *survey = ARENA_NEW(struct survey);
    *evidence = (struct evidence){.target = request->target, .environment = request->environment};
    *survey = (struct survey){{request->fs, &evidence->environment,
                               request->given_machine ? driver_file_is_installed : NULL},
                              request->fs,
                              evidence,
                              .wants_build_ids = request->wants_everything};
    const char *path = request->target && request->meaning == TARGET_BY_CONTENT
                           ? survey_absolute(survey, request->target)
                           : NULL;
    if (path && saved_is(request->fs, path))
        return replay(request, path, evidence, error);

    evidence->host = host_name(request->fs, &request->environment);
    evidence->machine = request->given_machine ? *request->given_machine : host_read(request->fs);
    if (!target_collect(request, survey, error))
        return false;
    if (!evidence->image && (request->wants_everything || evidence_uses_driver(evidence)))
        ask_driver(request, &evidence->machine);
    VEC_EACH_POINTER(loader, survey->loaders)
        program_read_library_code(loader, &evidence->machine);
    origins_assign(survey, request->wants_origins);
    return true;
}

struct diagnosis *diagnose(const struct diagnosis_request *request, struct error *error)
{
    struct diagnosis *diagnosis = ARENA_NEW(struct diagnosis);
    if (!diagnose_collect(request, &diagnosis->evidence, error))
        return NULL;
    diagnosis->conclusions = rules_apply(&diagnosis->evidence);
    conclusions_drop(&diagnosis->conclusions, request->ignored_ids);
    return diagnosis;
}
