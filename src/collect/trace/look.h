/* A look at processes that have no trace: a job that cuwhy did not start, and forks. */
#pragma once

#include "collect/collector.h"
#include "process/stacks.h"

/* Takes the stacks of these processes and their descendants: of those that are ranks, run Python,
 * or have loaded the driver or MPI. No other is stopped. */
void look_collect(struct collector *collector, str_list pids);
/* A fork that only runs Python leaves no record. Adds those that were at a line of the user's. */
void look_add_forks(struct run *run, stopped_list stopped, pid_list idle);
