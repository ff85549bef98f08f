#pragma once

#include "judge/judge.h"

/* For two wheels that overwrote each other, unless a process loads their files: that has its own
 * finding. */
void clashes_report_unloaded(struct judge *judge, const struct clash *clash);
