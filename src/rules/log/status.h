/* Status codes and Xids, by name, message or number. */
#pragma once

#include "rules/log/rule.h"

extern const struct log_rule log_status_rules[];

/* The finding for a status that a call returned, as if a log had the line `text`. It has no key. */
struct finding *log_finding_of_status(const struct row *status, const char *text);
/* For a cause that needs no value. It is the same finding as a log's. */
struct finding *log_finding_of_cause(const char *name);
