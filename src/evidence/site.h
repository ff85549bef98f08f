/* Where in the user's own code a thread is. */
#pragma once

#include "base/str.h"

struct site {
    const char *file; /* the whole path; NULL without a source line */
    unsigned line;
    const char *function;
    const char *library; /* the path of the object that called the driver or the runtime */
    str_list frames;     /* native and Python's, innermost first */
    const char *problem; /* why nothing is known, or why Python's lines are not */
};
