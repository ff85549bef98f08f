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
    .summary = "show what loads, from where, why, and which copies are shadowed",
    .description = "Shows each library under the object that first needs it: its version, its "
                   "path, why that copy\n"
                   "is chosen, and the copies that it shadows. For a missing library, it shows the "
                   "search order.\n"
                   "Findings follow, as in `check`.",
    .run = run,
};
