/* How invasive a change is: the order in which fixes are preferred. */
#pragma once

#include "fix/attempt.h"

enum {
    COST_MOVE = 2,
    COST_DROP = 2,
    COST_ADD = 3,
    COST_UNSET = 3,
    COST_LINKS = 2, /* in addition to COST_ADD for their folder */
    COST_PRELOAD = 8,
    COST_SET = 12, /* a rule's last resort, such as hiding a GPU */
    /* For a folder that has unrelated libraries too, or is a cache. */
    COST_RISK = 3,
};

int cost_of(struct search_context *context, const struct change *change);
