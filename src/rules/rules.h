/* Evidence in, findings out. No rule reads or writes anything. */
#pragma once

#include "evidence/evidence.h"

struct conclusions rules_apply(const struct evidence *evidence);
struct conclusions rules_explain(const struct log *log);
/* The finding of a check that bears out one from a log, or NULL. It may be a new one. */
struct finding *rules_confirmation(const struct finding *from_log, const struct evidence *evidence,
                                   const struct conclusions *from_check);
/* Lets a check of the machine or the program decide between the causes that a log allows. */
void rules_weigh_in(struct conclusions *from_log, const struct evidence *evidence,
                    const struct conclusions *from_check);
/* Gives each finding what the search for a fix has left in the evidence. */
void rules_take_proofs(const struct evidence *evidence, struct conclusions *conclusions);
