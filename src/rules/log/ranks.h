/* Which rank failed first, and which only waited for it. */
#pragma once

#include "rules/log/analysis.h"

/* The rank that a message is about, or NO_RANK. */
int log_rank_of(const struct analysis *analysis, const struct message *message);
/* Reads the candidates, so it runs after the other rules. */
void log_ranks(struct analysis *analysis);
