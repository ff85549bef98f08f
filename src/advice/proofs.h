/* Gives each finding what the search for a fix has left in the evidence. */
#pragma once

#include "evidence/evidence.h"

void proofs_attach(const struct evidence *evidence, struct conclusions *conclusions);
