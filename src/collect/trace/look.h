/* A look at a job that cuwhy did not start. */
#pragma once

#include "collect/collector.h"

/* Takes the stacks of these processes and their descendants: of those that are ranks, run Python,
 * or have loaded the driver or MPI. No other is stopped. */
void look_collect(struct collector *collector, str_list pids);
