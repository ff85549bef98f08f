/* CUDA calls that failed, whether or not the program looked at the result. */
#pragma once

#include "evidence/run.h"

/* The failure that best explains what went wrong in a process, or NULL. A failure that libraries or
 * healthy programs cope with counts only if the process `has_failed`. */
const struct failed_call *calls_main_failure(const struct traced_process *process, bool has_failed);
/* The key of its `cuda-call-failed` finding. */
const char *calls_key(const struct failed_call *call);
/* "cudaMemcpy returned cudaErrorInvalidValue (invalid argument)" */
const char *calls_describe(const struct failed_call *call);
