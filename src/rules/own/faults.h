#pragma once

#include "evidence/run.h"

/* Whether a `kernel-fault` finding accounts for this failed call. */
bool own_fault_explains(const struct traced_process *process, const struct failed_call *call);
