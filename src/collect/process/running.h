/* What a live process has mapped. It is only looked at, through /proc. */
#pragma once

#include "collect/collector.h"

/* The evidence takes the process's own environment. */
bool running_collect(struct collector *collector, const char *pid, struct error *error);
