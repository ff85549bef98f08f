/* Tells real failures from the questions that healthy programs ask, and joins each to what the
 * driver's log says of it. */
#pragma once

#include "evidence/run.h"

/* The lines that no failure has claimed yet. */
struct driver_log {
    str_list messages;
    int thread;
    long time;
};

void failures_add(struct driver_log *log, struct traced_process *process, struct failed_call call);
void failures_add_message(struct driver_log *log, struct traced_process *process,
                          const char *message, int thread, long time);
