/* Fixes that build a file again. */
#pragma once

#include "evidence/object.h"

struct rebuild {
    const struct object *object;
    const char *topic;
    const char *how;  /* ends "rebuild ...", as in "libx.so with -DX" */
    const char *goal; /* ends "a build that ...", as in "has code for sm_80" */
    str_list flags;
};

/* For a file that came in a package, another build of that package comes first. */

void rebuild_advise(struct finding *finding, struct rebuild rebuild);
