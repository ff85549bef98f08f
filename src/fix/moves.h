/* The changes that are worth an attempt after another. */
#pragma once

#include "fix/attempt.h"

struct move {
    struct change change;
    int doubt; /* the higher, the later it is tried */
    const char *advice;
};
typedef VEC(struct move) move_list;

/* The settings that the rules themselves advise. They cost no search of the disk. */
move_list moves_advised(const struct attempt *from);
/* The ways to make each other copy of each suspect load. */
move_list moves_to_spares(struct workshop *workshop, const struct attempt *from);
/* The change, less one of its parts. */
move_list moves_back(const struct workshop *workshop, const struct attempt *from);
