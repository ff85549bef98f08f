/* Tells real failures from the failed probing calls of healthy programs, and joins each to what the
 * driver's log says of it. */
#pragma once

#include "evidence/run.h"

/* The lines of the driver's log that belong to no failure yet. */
enum { MOST_FAILURES = 64 }; /* of one process */

struct driver_log {
    str_list messages;
    int thread;
    long time;
};

void failures_add(struct driver_log *log, struct traced_process *process, struct failed_call call);
void failures_add_message(struct driver_log *log, struct traced_process *process,
                          const char *message, int thread, long time);
/* The driver said that it is not initialised. */
bool failures_is_unready(const struct failed_call *call);
/* Marks such failures of a fork. `first` may have been taken for a mere question, which is all that
 * a static runtime shows. */
void failures_blame_fork(struct traced_process *process, struct failed_call first);
