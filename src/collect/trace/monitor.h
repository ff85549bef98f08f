/* Watches the audit module's records while a command runs. Its memory does not grow with the run.
 */
#pragma once

#include "base/map.h"
#include "collect/trace/shortages.h"

struct monitor {
    const char *folder;
    struct map read_ahead; /* the files that have been read already */
    struct map ended;      /* what ended processes did, as hashes */
    unsigned long kept_count, folded_count;
    long last_time;
    struct memory_watch memory;
};

/* Notes which ranks make progress and who holds a GPU that is full, folds processes that repeat an
 * earlier one, and reads the files that have loaded, so that the report comes soon after the
 * command ends. */
void monitor_step(struct monitor *monitor);
