/* What the rules for a run share. */
#pragma once

#include "judge/judge.h"

/* The failure that best explains a process's trouble, or NULL. */
const struct failed_call *calls_telling_failure(const struct traced_process *process,
                                                bool was_in_trouble);
/* "cudaMemcpy returned cudaErrorInvalidValue (invalid argument)" */
const char *calls_describe(const struct failed_call *call);

enum waiting { WAITS_NOT, WAITS_FOR_RANKS, WAITS_FOR_GPU, WAITS_FOR_END };

struct place {
    enum waiting waiting;
    const char *call;
    str_list frames; /* from the call outwards, or all */
};

/* Where a process was when it was looked at, or ended. */
struct place places_find(const struct traced_process *process);
/* A few lines for each group of processes in one place. */
void places_describe(struct finding *finding, traced_list processes);
/* "rank 0 used GPU 0 (GPU-1234abcd)" for each; threads are named where they differ. */
void job_describe_gpus(struct finding *finding, traced_list ranks);
