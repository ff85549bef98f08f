/* The changes that are worth trying after an attempt. */
#pragma once

#include "fix/attempt.h"

struct move {
    struct change change;
    int penalty;               /* the higher, the later it is tried */
    const struct fix *advised; /* the rule's fix that it came from, or NULL */
};
typedef VEC(struct move) move_list;

/* The settings that the rules themselves advise. They cost no search of the disk. */
move_list moves_advised(const struct attempt *from);
/* The ways to make each other copy of each faulty object load. */
move_list moves_to_copies(struct search_context *context, const struct attempt *from);
/* Each undoes one part of the attempt's change, to find a smaller one. */
move_list moves_undoing(const struct search_context *context, const struct attempt *from);
