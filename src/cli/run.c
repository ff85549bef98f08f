#include "diagnose/run.h"
#include "fix/fix.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/path.h"
#include "base/progress.h"
#include "cli/saving.h"
#include "collect/trace/ranks.h"
#include "fs/save.h"
#include "process/watch.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

struct destination {
    const struct options *options;
    const char *working_folder;
    const char *report, *snapshot; /* either may be NULL */
    bool is_quiet;
    int rank;
    const struct diagnosis_request *request;
};

static void report(struct diagnosis *diagnosis, const void *context)
{
    const struct destination *to = context;
    fix_run(to->request, diagnosis);
    diagnosis_list one = {0};
    VEC_PUSH(one, diagnosis);
    if (to->snapshot)
        saving_save(to->options, to->snapshot, to->working_folder, diagnosis, to->rank);
    bool is_input = to->report && session_is_input(to->report, diagnosis);
    if (is_input)
        command_fail("will not overwrite %s, which the command has loaded", to->report);
    FILE *out = NULL;
    if (to->report && !is_input)
        out = session_open_output(to->options);
    if (out)
        session_write(to->options, out, one, VIEW_SUMMARY);
    /* If the file cannot be written, print the report: the run may not be repeatable. */
    if ((out && session_close_output(to->options, out)) || to->is_quiet)
        return;
    if (to->options->format == FORMAT_TEXT)
        fputs("\n", stderr);
    session_write(to->options, stderr, one, VIEW_SUMMARY);
    fflush(stderr);
}

static void set_up_process(void)
{
    static char buffer[1 << 16]; /* keeps the command's output from interleaving with the report */
    command_set_up_process();
    progress_forbid(); /* the command owns the terminal */
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
}

static enum exit_status run(const struct options *options)
{
    struct diagnosis_request request;
    struct error error = {0};
    if (!options->arguments.count)
        return command_fail("run needs a command: cuwhy run -- ./app");
    if (options->root || options->driver || options->gpus.count || options->host ||
        options->pids.count || options->class_paths.count || options->entry || options->here ||
        options->target)
        return command_fail(
            "run judges a command on this machine; `cuwhy help run` lists its options");
    if (options->silence_ms && options->leaves_output)
        return command_fail(
            "--hang-after must see the output, so it does not go with --no-capture");
    if (!session_start(options, &request, &error))
        return command_fail("%s", error.message);
    request.environment = environment_applied(&request.environment);
    struct traced_process own = {0};
    ranks_read(&own, request.environment.inherited);
    struct destination to = {options, request.host_folder, options->output, options->snapshot,
                             .rank = own.rank};
    if (to.report && !to.snapshot && saving_is_folder(path_join(to.working_folder, to.report)))
        to = (struct destination){options, to.working_folder, NULL, to.report, true, to.rank};
    if (!saving_can_write(to.report, to.working_folder) ||
        !saving_can_write(to.snapshot, to.working_folder))
        return EXIT_UNUSABLE;
    to.request = &request;
    request.target = options->arguments.items[0];
    request.wants_origins = to.snapshot || options->verbose || options->format != FORMAT_TEXT;
    int status;
    if (diagnose_run(&request,
                     &(struct run_plan){options->arguments, options->timeout_ms,
                                        options->silence_ms, !options->leaves_output,
                                        set_up_process, report, &to},
                     &status, &error)) {
        fflush(NULL);
        watch_exit_as_command(status);
    }
    const char *hint = "";
    if (error.code == ENOENT && access(request.target, F_OK) == 0)
        hint = "; its loader or interpreter is missing, as `cuwhy check` shows";
    command_fail("cannot run %s: %s%s", request.target, error.message, hint);
    if (!error.code)
        return EXIT_UNUSABLE;
    return (enum exit_status)(error.code == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

const struct command command_run = {
    .name = "run",
    .arguments = "-- COMMAND...",
    .summary = "run it, and report what each rank loaded and what failed first",
    .description =
        "Runs COMMAND, and follows all its processes: what they load, which GPU they use, which "
        "CUDA\n"
        "calls fail and where they hang. The report goes to standard error, or to -o FILE. With\n"
        "-o DIR/, each rank writes a snapshot, and `cuwhy check DIR` merges them:\n\n"
        "  cuwhy run --timeout 60 -- mpirun -n 2 ./app\n"
        "  srun cuwhy run -o ranks/ -- ./app\n\n"
        "It exits as COMMAND does, or with 124 after --timeout.",
    .run = run,
    .sets_up_process = true,
};
