/* What the rules for `verify` ask about known defects. */
#pragma once

#include "evidence/object.h"

/* Adds the known defects that these calls on this GPU may have met. False when there are none. */
bool defects_describe(struct finding *finding, const struct object *object, str_list calls, int sm,
                      const char *gpu_name);
