/* What a live process has mapped. It is only looked at, through /proc. */
#pragma once

#include "collect/survey.h"

/* The evidence takes the process's own environment. */
bool running_collect(struct survey *survey, const char *pid, struct error *error);
