/* Puts what the search found into words and commands. */
#pragma once

#include "fix/search.h"

/* The proven fix, and then its lasting forms, which are not tried. */
fix_list advice_for(struct workshop *workshop, const struct attempt *attempt);
/* Why the copies on the disk do not mend a finding, or NULL when none was tried. */
const char *advice_obstacle(const struct search_result *result, const struct finding *finding);
