/* Where each process is, from its stacks and from the MPI call that it is in. */
#pragma once

#include "evidence/run.h"

enum waiting { WAITS_NOT, WAITS_FOR_RANKS, WAITS_FOR_GPU, WAITS_FOR_END };

struct place {
    enum waiting waiting;
    const char *call;
    str_list frames;  /* from the call outwards, or all */
    struct site site; /* the user's own line */
};

/* Where a process was when it was looked at, or ended. */
struct place places_find(const struct traced_process *process);
bool places_waits_for_ranks(const struct traced_process *process);
/* It waits for other ranks, and is known not to get on. */
bool places_is_stuck(const struct traced_process *process);
/* It still runs, and does not wait for other ranks. */
bool places_is_working(const struct traced_process *process);
/* Such as the process that tracks the semaphores of a Python job. */
bool places_is_idle_helper(const struct traced_process *process);
/* A few lines for each group of processes in one place. */
void places_describe(struct finding *finding, traced_list processes);
