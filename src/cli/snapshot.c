#include "evidence/snapshot.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "cli/session.h"
#include "facts/variables.h"
#include "fs/save.h"
#include "report/redact.h"

static const char *file_name_for(const char *host)
{
    return str_format("%s.json", str_replace(host + (host[0] == '.'), "/", "_"));
}

static enum exit_status save(const struct options *options, const struct diagnosis_request *request,
                             struct diagnosis *diagnosis)
{
    struct evidence evidence = diagnosis->evidence;
    const char *host = str_or(evidence.host, "unknown");
    struct redaction redaction =
        redaction_for(host, str_or(getenv("USER"), getenv("LOGNAME")), getenv("HOME"));
    evidence.environment.inherited = variables_to_keep(evidence.environment.inherited);
    evidence.environment.given = variables_to_keep(evidence.environment.given);
    const char *text = snapshot_write(&evidence, options->redacts ? redact : NULL, &redaction);
    if (!options->output || str_equal(options->output, "-"))
        return fputs(text, stdout) >= 0 ? EXIT_CLEAN
                                        : command_fail("cannot write to standard output: %m");

    struct error error;
    const char *path = path_join(request->host_folder, options->output);
    if (str_ends(path, "/") || fs_is_folder(fs_host(), path)) {
        if (!fs_make_folder(path, &error))
            return command_fail("cannot make %s: %s", options->output, error.message);
        path = path_join(path, file_name_for(options->redacts ? redact(host, &redaction) : host));
    }
    if (session_is_input(path, diagnosis))
        return command_fail("will not write over %s, which is being examined", path);
    return fs_save(path, text, &error) ? EXIT_CLEAN
                                       : command_fail("cannot write %s: %s", path, error.message);
}

static enum exit_status run(const struct options *options)
{
    struct diagnosis_request request;
    struct error error;
    job_list jobs = session_jobs(options);
    if (jobs.count > 1)
        return command_fail("a snapshot holds one target");
    if (!session_start(options, &request, &error))
        return command_fail("%s", error.message);
    request.meaning = jobs.items->meaning;
    request.wants_origins = request.wants_everything = true;
    struct diagnosis *diagnosis = session_check(options, &request, jobs.items->argument, &error);
    return diagnosis ? save(options, &request, diagnosis) : command_fail("%s", error.message);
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
