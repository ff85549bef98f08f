/* The named patterns of data/logs/patterns.rec. */
#pragma once

#include <stdbool.h>

/* One pattern that matches what any row of that kind does. */
const char *log_pattern(const char *kind);
/* False for a NULL `text`. */
bool log_pattern_matches(const char *kind, const char *text);
