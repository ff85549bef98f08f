#include "cli/saving.h"

static enum exit_status run(const struct options *options)
{
    struct diagnosis_request request;
    struct error error;
    job_list jobs = session_jobs(options);
    if (jobs.count > 1)
        return command_fail("a snapshot holds one target");
    if (options->format > FORMAT_JSON)
        return command_fail(
            "a snapshot is JSON; --redact hides its names, and `cuwhy check` makes a report of it");
    if (!session_start(options, &request, &error))
        return command_fail("%s", error.message);
    request.meaning = jobs.items->meaning;
    request.job_pids = options->pids;
    request.wants_origins = request.wants_everything = true;
    struct diagnosis *diagnosis = session_check(options, &request, jobs.items->argument, &error);
    if (!diagnosis)
        return command_fail("%s", error.message);
    return saving_save(options, options->output, request.host_folder, diagnosis, NO_RANK);
}

const struct command command_snapshot = {
    .name = "snapshot",
    .arguments = "[TARGET]",
    .summary = "save the evidence, for check, diff or --host later",
    .description =
        "Saves what a check of TARGET, or of this machine, sees: to -o FILE, to -o DIR/ under the\n"
        "host's name, or to standard output. Only variables on an allow-list are saved, and "
        "--redact\n"
        "also hides user and host names. It exits 0 once the file is written, whatever it shows.",
    .run = run,
};
