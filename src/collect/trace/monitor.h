/* The upkeep of the records while a command runs. It takes no memory that grows with the run. */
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
 * that have loaded, so that the report is soon there. */
void monitor_step(struct monitor *monitor);
