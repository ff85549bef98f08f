#include "diagnose/verify.h"

#include "base/arena.h"
#include "base/path.h"
#include "base/version.h"
#include "collect/image/image.h"
#include "collect/program.h"
#include "collect/saved.h"
#include "diagnose/target.h"
#include "facts/libraries.h"

static bool has_library_to_test(const struct evidence *evidence)
{
    str_list components = verify_components();
    VEC_EACH_POINTER(process, evidence->processes)
        VEC_EACH_POINTER(component, components)
            if (!process->ceiling && process_find(process, component))
                return true;
    return false;
}

static str_list names_for(const char *component, const char *cuda, const struct machine *machine)
{
    str_list names = {0};
    str_list all = sonames_in_release(row_text(library_by_component(component), "stem"), cuda);
    VEC_EACH_POINTER(name, all)
        if (!version_below(version_cut(machine->max_cuda, 1),
                           row_text(soname_row(name), "first_cuda")))
            VEC_PUSH(names, name);
    return names;
}

/* What a program would load that the active toolkit has built; else the newest at hand. */
static void open_libraries_of_machine(struct survey *survey)
{
    const struct evidence *evidence = survey->evidence;
    const struct toolkit *active = evidence->toolchain->active;
    struct loader *loader = survey_start_host(survey, TARGET_LIBRARY);
    struct preloading places = {0};
    VEC_EACH_POINTER(toolkit, evidence->toolchain->toolkits)
        if (toolkit == active || !active) {
            VEC_PUSH(places.last_folders, path_join(toolkit->folder, "lib64"));
            VEC_PUSH(places.last_folders, path_join(toolkit->folder, "lib"));
        }
    loader_set_preloading(loader, places);
    loader_image(loader)->title = "the machine's libraries";
    const char *cuda = active ? version_cut(active->version, 2) : NULL;
    str_list components = verify_components();
    VEC_EACH_POINTER(component, components) {
        struct dlopen_request request = {names_for(component, cuda, &evidence->machine)};
        if (!request.names.count && str_equal(component, components.items[0]))
            request.names = names_for(component, cuda = NULL, &evidence->machine);
        const struct object *object =
            request.names.count ? loader_dlopen(loader, NULL, &request) : NULL;
        if (object && !cuda)
            cuda = object->identity.cuda ? object->identity.cuda
                                         : row_text(soname_row(object->name), "first_cuda");
    }
    survey_finish(survey, loader);
}

static void add_driver(struct survey *survey)
{
    VEC_EACH_POINTER(process, survey->evidence->processes)
        if (process_find_wanted(process, "libcuda"))
            return;
    struct loader *loader = survey_start(survey, NULL, NULL);
    program_open_driver(loader);
    survey_finish(survey, loader);
}

static const char *refusal(const struct diagnosis_request *request)
{
    const char *path = request->target ? path_join(request->host_folder, request->target) : NULL;
    if (request->root || request->given_machine)
        return "verify tests this machine's GPUs, so it does not go with --root, --driver, --gpu "
               "or --host";
    if (path && saved_is(request->fs, path))
        return "a snapshot holds no files to test; `cuwhy check` shows the results that it has";
    if (str_equal(request->target, "-") || (path && image_is(request->fs, path)))
        return "to test an image's libraries, copy cuwhy into a container and run `cuwhy verify` "
               "there";
    return NULL;
}

struct diagnosis *diagnose_numbers(const struct diagnosis_request *request,
                                   const struct verify_request *tests, struct error *error)
{
    struct diagnosis *diagnosis = ARENA_NEW(struct diagnosis);
    struct evidence *evidence = &diagnosis->evidence;
    if (refusal(request)) {
        error_set(error, "%s", refusal(request));
        return NULL;
    }
    struct survey *survey = diagnose_start(request, evidence);
    if (!target_collect(request, survey, error))
        return NULL;
    if (!request->target && !has_library_to_test(evidence))
        open_libraries_of_machine(survey);
    add_driver(survey);
    diagnose_finish(request, survey);
    if (!has_library_to_test(evidence))
        survey_add_gap(survey, "NVIDIA's libraries", "%s none that cuwhy has tests for",
                       request->target ? "the target loads" : "this machine has");
    if (!(evidence->verification = verify(tests, evidence, survey->setup.fs, error)))
        return NULL;
    /* A driver that has just computed is there, whatever /proc shows. */
    VEC_EACH_POINTER(process, evidence->processes)
        process->trusts_driver =
            evidence->verification->gpus.count && !machine_has_driver(&evidence->machine);
    diagnose_judge(request, diagnosis);
    return diagnosis;
}
