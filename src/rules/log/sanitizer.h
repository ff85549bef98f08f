/* The reports of compute-sanitizer: which kernel, which line of it, and who launched it. */
#pragma once

#include "rules/log/rule.h"

extern const struct log_rule log_sanitizer_rules[];
/* Makes the statuses that follow a reported fault its consequences. */
void log_sanitizer(struct analysis *analysis);
