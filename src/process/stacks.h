/* Stack traces of a command's processes. */
#pragma once

#include "evidence/run.h"
#include "process/descendants.h"

struct stopped_process {
    pid_t pid, parent;
    stack_list stacks;
    const char *problem; /* why there are none, or why they lack Python's frames */
};
typedef VEC(struct stopped_process) stopped_list;

/* Stops these processes together while it unwinds them. */
stopped_list stacks_of(pid_list pids);
/* Stops `first` and all of cuwhy's descendants but `left_out` while it unwinds them, so that a
 * launcher cannot kill its ranks meanwhile. */
stopped_list stacks_take(pid_t first, pid_t left_out);
