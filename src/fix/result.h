/* What the search found, as fixes. */
#pragma once

#include "fix/search.h"

/* The proven fix, then ways to make it permanent, which are not proven. */
fix_list result_fixes(struct search_context *context, const struct attempt *attempt);
/* Why the copies on the disk do not fix a finding, or NULL when none was tried. */
const char *result_obstacle(const struct search_result *result, const struct finding *finding);
