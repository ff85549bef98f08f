#pragma once

#include "evidence/evidence.h"

/* Finds misspelt variables. Only their names enter the evidence. */
void spelling_collect(struct evidence *evidence);
