/* Watches the audit module's records while a command runs. Its memory does not grow with the run.
 */
#pragma once

#include "base/map.h"

struct monitor {
    const char *folder;
    struct map read_ahead; /* the files that have been read already */
    struct map ended;      /* what ended processes did, as hashes */
    unsigned long kept_count, folded_count;
    long last_time;
};

/* Notes which ranks make progress, folds processes that repeat an earlier one, and reads the files
 * that have loaded, so that the report comes soon after the command ends. */
void monitor_step(struct monitor *monitor);
