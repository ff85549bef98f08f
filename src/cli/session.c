#include "cli/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "collect/host.h"
#include "report/report.h"

static const char *working_folder(void)
{
    char *found = getcwd(NULL, 0);
    const char *folder = str_copy(found ? found : "/");
    free(found);
    return folder;
}

static bool make_request(const struct options *options, struct diagnosis_request *request,
                         struct error *error)
{
    *request = (struct diagnosis_request){
        .fs = fs_host(), .host_folder = working_folder(), .ignored_ids = options->ignored_ids};
    request->environment =
        (struct environment){.given = options->settings, .working_folder = request->host_folder};
    if (options->root && options->pids.count)
        return error_set(error,
                         "--pid is for this machine's processes, so it does not go with --root");
    if (options->root) {
        struct error why;
        const char *root = path_join(request->host_folder, options->root);
        if (!(request->fs = fs_root(root, &why)))
            return error_set(error, "--root %s: %s", options->root, why.message);
        request->root = fs_resolve(fs_host(), root, NULL);
        request->environment.working_folder = "/";
    } else {
        for (char **setting = environ; *setting; setting++)
            VEC_PUSH(request->environment.inherited, *setting);
    }
    if (!options->driver && !options->gpus.count)
        return true;
    struct machine *machine = ARENA_NEW(struct machine);
    request->given_machine = machine;
    return host_from_options(options->driver, options->gpus, machine, error);
}

static bool wants_colour(const struct options *options, FILE *out)
{
    if (options->colour != COLOUR_AUTO)
        return options->colour == COLOUR_ALWAYS;
    return isatty(fileno(out)) && !*str_or(getenv("NO_COLOR"), "") &&
           !str_equal(getenv("TERM"), "dumb");
}

static bool is_an_input(const char *output, diagnosis_list diagnoses)
{
    const char *real_path = fs_resolve(fs_host(), path_join(working_folder(), output), NULL);
    VEC_EACH_POINTER(diagnosis, diagnoses) {
        if (diagnosis->evidence.log && str_equal(diagnosis->evidence.log->real_path, real_path))
            return true;
        if (str_list_has(diagnosis->evidence.inputs, real_path))
            return true;
        object_list objects = evidence_objects(&diagnosis->evidence);
        VEC_EACH_POINTER(object, objects)
            if (str_equal(str_or(object->real_path, object->path), real_path))
                return true;
    }
    return false;
}

static enum exit_status report(const struct options *options, diagnosis_list diagnoses,
                               bool shows_tree)
{
    bool to_file = options->output && !str_equal(options->output, "-");
    if (to_file && is_an_input(options->output, diagnoses))
        return command_fail("will not write over %s, which is being examined", options->output);
    FILE *out = to_file ? fopen(options->output, "we") : stdout;
    if (!out)
        return command_fail("cannot write %s: %m", options->output);
    if (options->format == FORMAT_JSON)
        report_json(out, diagnoses);
    else
        report_text(
            out, diagnoses,
            &(struct report_style){wants_colour(options, out), options->verbose, shows_tree});
    bool failed = fflush(out) != 0 || ferror(out);
    if ((to_file && fclose(out) != 0) || failed)
        return command_fail("cannot write %s: %m",
                            to_file ? options->output : "to standard output");

    VEC_EACH_POINTER(diagnosis, diagnoses)
        if (conclusions_count(&diagnosis->conclusions, SEVERITY_ERROR) ||
            (options->strict && conclusions_count(&diagnosis->conclusions, SEVERITY_WARNING)))
            return EXIT_FOUND_ERRORS;
    return EXIT_CLEAN;
}

struct diagnosis *session_check(const struct options *options, struct diagnosis_request *request,
                                const char *argument, struct error *error)
{
    request->target = argument;
    if (!options->here && !options->target)
        return diagnose(request, error);
    error_set(error, "--here and --target belong to `cuwhy explain`");
    return NULL;
}

struct job {
    const char *argument;
    enum target_meaning meaning;
};

enum exit_status session_run(const struct options *options, session_step *step, bool shows_tree)
{
    struct diagnosis_request request;
    struct error error;
    if (!make_request(options, &request, &error))
        return command_fail("%s", error.message);
    request.all_targets = options->arguments;
    request.wants_origins = shows_tree || options->verbose || options->format != FORMAT_TEXT;
    const str_list given[] = {[TARGET_BY_CONTENT] = options->arguments,
                              [TARGET_IS_PID] = options->pids,
                              [TARGET_IS_CLASS_PATH] = options->class_paths};
    VEC(struct job) jobs = {0};
    for (size_t meaning = 0; meaning < COUNT_OF(given); meaning++)
        VEC_EACH_POINTER(argument, given[meaning])
            VEC_PUSH(jobs, (struct job){argument, (enum target_meaning)meaning});
    diagnosis_list diagnoses = {0};
    size_t wanted = jobs.count ? jobs.count : 1;
    for (size_t i = 0; i < wanted; i++) {
        request.meaning = jobs.count ? jobs.items[i].meaning : TARGET_BY_CONTENT;
        struct diagnosis *diagnosis =
            step(options, &request, jobs.count ? jobs.items[i].argument : NULL, &error);
        if (diagnosis)
            VEC_PUSH(diagnoses, diagnosis);
        else
            command_fail("%s", error.message);
    }
    enum exit_status status =
        diagnoses.count ? report(options, diagnoses, shows_tree) : EXIT_UNUSABLE;
    return diagnoses.count < wanted ? EXIT_UNUSABLE : status;
}
