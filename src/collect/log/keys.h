/* Finds the signatures' keys, so that few lines are cleaned and few patterns run. */
#pragma once

#include "base/bytes.h"

struct key_hit {
    size_t offset;
    size_t signature;
};

/* The first key in raw text, whatever its case. It looks at one position in four. */
bool log_keys_find(struct bytes text, struct key_hit *hit);

/* For each signature, whether one of its keys is in a clean text, whatever its white space.
 * The result lasts until the next call. */
const bool *log_keys_present(struct bytes clean);
