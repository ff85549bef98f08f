/* Puts what a process really loaded through the model of the loader, which adds the reasons, the
 * copies that lost and the symbols, so that the rules of `check` can judge it. */
#pragma once

#include "collect/collector.h"
#include "collect/trace/records.h"

struct replay {
    struct collector *collector;
    const char *last_output; /* which tells whether a failed dlopen mattered */
    struct map models;       /* processes that did the same share one model; see key_of */
};

/* NULL when it loaded nothing that can still be read. */
const struct process_model *replay_record(struct replay *replay, const struct record *record);
