/* Joins the conclusions of a target's processes, so that one cause is one finding. */
#pragma once

#include "base/map.h"
#include "evidence/evidence.h"

struct merger {
    struct conclusions all;
    struct map by_key; /* to a struct merged */
    VEC(struct merged *) merged;
};

void merger_add(struct merger *merger, const struct conclusions *own,
                const struct process_model *process);
struct conclusions merger_finish(struct merger *merger);
