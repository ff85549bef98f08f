/* Remembers what a line led to, so that its repeats cost a hash. Lines repeat when they differ only
 * in time stamps, addresses, counters and other numbers too long to be a code or a version field.
 */
#pragma once

#include "collect/log/match.h"

struct memo_entry {
    uint64_t hash;
    unsigned looks; /* how often such a line was examined */
    unsigned clue_count;
    struct clue *clues[MATCHER_MOST_NOTED];
};

/* The entry for all lines that differ from this one in digits alone. */
struct memo_entry *memo_by_shape(struct bytes line);
/* The entry for the lines of that shape that have the same short numbers. */
struct memo_entry *memo_by_numbers(const struct memo_entry *shape, struct bytes line);
/* How many lines at the start of `following` would get the same two entries as `line`. */
size_t memo_count_repeats(struct bytes line, struct bytes following);
/* Between logs. */
void memo_forget(void);
