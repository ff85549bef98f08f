/* The environment that a target is judged under; it is passed in, never read with getenv. */
#pragma once

#include "base/str.h"

struct environment {
    str_list inherited; /* NAME=VALUE */
    str_list given;     /* by the user, for this check; the last one wins */
    const char *working_folder;
};

/* NULL when unset. */
const char *environment_get(const struct environment *environment, const char *name);
bool environment_was_given(const struct environment *environment, const char *name);
/* The same, with what was given in place of what it overrides. */
struct environment environment_applied(const struct environment *environment);
/* Replaces or adds NAME=VALUE. */
void environment_put(str_list *settings, const char *setting);
