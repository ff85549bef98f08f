/* Runs a program under a time limit. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct child_result {
    const char *output; /* all that it printed in time */
    bool timed_out;
    int signal; /* the one that ended it, or 0 */
};

/* Both are false when it could not be started. The child gets only `environment`. */
bool child_run_file(str_list arguments, str_list environment, int seconds,
                    struct child_result *result, struct error *error);
/* For a program that travels inside cuwhy. */
bool child_run(struct bytes program, str_list arguments, str_list environment, int seconds,
               struct child_result *result, struct error *error);
