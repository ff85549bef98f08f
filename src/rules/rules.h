/* Evidence in, findings out. No rule reads or writes anything. */
#pragma once

#include "evidence/evidence.h"

struct conclusions rules_apply(const struct evidence *evidence);
/* Gives each finding what the search for a fix has left in the evidence. */
void rules_take_proofs(const struct evidence *evidence, struct conclusions *conclusions);
