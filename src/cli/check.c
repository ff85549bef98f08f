#include "cli/session.h"

static enum exit_status run(const struct options *options)
{
    return session_run(options, session_check, false);
}

const struct command command_check = {
    .name = "check",
    .arguments = "[TARGET...]",
    .summary = "predict failures of a program, an environment, a jar, or this machine",
    .description =
        "Predicts whether each TARGET will build, load and run, without running it. A target is a\n"
        "program (a path, or a name on PATH), a library, an object or archive, a folder, a Python "
        "or\n"
        "conda environment, a wheel, a jar or a pom.xml. With no target, it checks this machine: "
        "its\n"
        "driver, GPUs, toolkits, compiler and active environment. `check` is the default command.",
    .run = run,
};
