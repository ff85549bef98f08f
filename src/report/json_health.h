#pragma once

#include <jansson.h>

#include "evidence/machine.h"

/* The report's `health`, for a machine that has it. */
json_t *json_health(const struct machine *machine);
json_t *json_holders(const struct gpu_health *health);
