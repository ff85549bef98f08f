/* A process that ran out of GPU memory: whether that mattered, and who held the memory. */
#pragma once

#include "judge/judge.h"

/* Whether the process's `shortage` describes this call. */
bool memory_was_refused(const struct traced_process *process, const struct failed_call *call);
/* The allocation whose failure explains what went wrong afterwards, or NULL. */
const struct failed_call *memory_fatal_refusal(const struct traced_process *process,
                                               bool has_failed);
/* One that the process seems to have done without, or NULL. */
const struct failed_call *memory_lesser_refusal(const struct traced_process *process);
/* "cudaMalloc ran out of GPU memory: 20.0 GiB asked for, 13.0 GiB free" */
const char *memory_title(const struct traced_process *process, const struct failed_call *call);
/* Adds who held the memory, the symptom, and the fixes that follow. */
void memory_describe(const struct judge *judge, struct finding *finding,
                     const struct traced_process *process);
