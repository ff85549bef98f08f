/* One fault, one finding: repeats, other words for it, and its consequences fold into the cause. */
#pragma once

#include "rules/log/analysis.h"

/* A finding, with the candidate that it was made from. */
struct fault {
    struct finding *finding;
    const struct candidate *head;
    str_list items;                 /* the files or flags of its candidates */
    VEC(const struct clue *) clues; /* of all the candidates that were folded into it */
};
typedef VEC(struct fault) fault_list;

fault_list log_fold(const struct analysis *analysis);
