/* CUDA calls that failed, whether or not the program looked at the result. */
#pragma once

#include "evidence/run.h"

/* The failure that best explains what went wrong in a process, or NULL. A failure that libraries or
 * healthy programs cope with counts only if the process `has_failed`. */
const struct failed_call *calls_main_failure(const struct traced_process *process, bool has_failed);
/* CUDA_VISIBLE_DEVICES hides every GPU on purpose. */
bool calls_hides_gpus(const struct traced_process *process);
/* Makes a note of the reason why a process that failed had no GPU, which it may not have needed. */
void calls_leave_unproven(struct finding *note);
/* The key of its `cuda-call-failed` finding. */
const char *calls_key(const struct failed_call *call);
/* "cudaMemcpy returned cudaErrorInvalidValue (invalid argument)" */
const char *calls_describe(const struct failed_call *call);
