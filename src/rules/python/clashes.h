#pragma once

#include "judge/judge.h"

/* For two wheels that wrote over each other, unless a process that loads their files has told. */
void clashes_report_unloaded(struct judge *judge, const struct clash *clash);
