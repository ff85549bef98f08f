#include "diagnose/explain.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/session.h"
#include "fix/fix.h"

static struct diagnosis *explain_one(const struct options *options,
                                     struct diagnosis_request *request, const char *argument,
                                     struct error *error)
{
    request->target = options->target;
    bool also_checks = options->here || options->target || options->root || request->given_machine;
    if (str_equal(argument, "-"))
        argument = NULL;
    return explain(argument, request, also_checks ? fix_diagnose : NULL, error);
}

static enum exit_status run(const struct options *options)
{
    if (options->pids.count || options->class_paths.count)
        return command_fail("--pid and --classpath belong to `cuwhy check` and `cuwhy tree`");
    if (!options->arguments.count && isatty(STDIN_FILENO))
        fputs("cuwhy: paste the log, then press Ctrl-D\n", stderr);
    return session_run(options, explain_one, VIEW_SUMMARY);
}

const struct command command_explain = {
    .name = "explain",
    .arguments = "[LOG...]",
    .summary = "name the cause in a build or run log",
    .description =
        "Names the cause in each LOG, or in standard input: `make 2>&1 | cuwhy explain`. It uses "
        "only the\n"
        "log. Where that allows several causes, it gives the likeliest and lists the others;\n"
        "--here or --target then decides from this machine.",
    .run = run,
};
