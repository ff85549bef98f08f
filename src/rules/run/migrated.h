/* A snapshot of format 1 holds the findings of a run's output, and not its clues. The migration
 * turns each into one clue, whose values are the finding's fields. */
#pragma once

#include "evidence/finding.h"
#include "evidence/log.h"

/* NULL for any other clue. `quote_prefix` goes before each line of the output that it quotes. */
struct finding *migrated_finding(const struct clue *clue, const char *quote_prefix);
