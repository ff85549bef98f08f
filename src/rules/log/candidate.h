/* A finding that one message suggests: a record of data/logs/causes or data/logs/signatures, filled
 * with the message's values. fold.c decides which candidates are reported. */
#pragma once

#include "evidence/finding.h"
#include "rules/log/message.h"

/* A symptom or a consequence is folded into an error of more weight. */
enum weight { WEIGHT_CONSEQUENCE, WEIGHT_SYMPTOM, WEIGHT_CAUSE, WEIGHT_ROOT };

struct candidate {
    struct message message;
    const struct row *record;
    struct finding *finding;
    enum weight weight;
    const char *group; /* candidates of one id and group are one fault */
    const char *item;  /* the file or flag at fault; a finding of several lists them */
    bool excuses;      /* the program's own fault, which explains symptoms too */
};
typedef VEC(struct candidate *) candidate_list;

struct candidate *candidate_make(const struct message *message, const struct row *record);
