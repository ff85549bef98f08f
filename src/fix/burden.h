/* How invasive a change is: the order in which fixes are preferred. */
#pragma once

#include "fix/attempt.h"

enum {
    BURDEN_MOVE = 2,
    BURDEN_DROP = 2,
    BURDEN_ADD = 3,
    BURDEN_UNSET = 3,
    BURDEN_LINKS = 2, /* beside that of adding their folder */
    BURDEN_PRELOAD = 8,
    BURDEN_SET = 12, /* a rule's last resort, such as hiding a GPU */
    /* For a folder that holds much else, or that may vanish. */
    BURDEN_RISK = 3,
};

int burden_of(struct workshop *workshop, const struct change *change);
