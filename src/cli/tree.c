#include "cli/session.h"

static enum exit_status run(const struct options *options)
{
    if (!options->arguments.count && !options->pids.count && !options->class_paths.count)
        return command_fail("tree needs a target: cuwhy tree ./app");
    return session_run(options, session_check, VIEW_TREE);
}

const struct command command_tree = {
    .name = "tree",
    .arguments = "TARGET",
    .summary = "show what loads, from where, why, and which copies lost",
    .description = "Shows each library under the object that first asks for it: its version, its "
                   "path, why that\n"
                   "copy wins, and the copies that lose. A miss shows the search order. Findings "
                   "follow, as in\n"
                   "`check`.",
    .run = run,
};
