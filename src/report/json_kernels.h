/* How much of a program's own kernels was checked. */
#pragma once

#include <jansson.h>

#include "evidence/run.h"

json_t *json_kernel_coverage(const struct run *run);
