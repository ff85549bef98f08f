/* Status codes and Xids, by name, message or number. */
#pragma once

#include "rules/log/analysis.h"

void log_status(struct analysis *analysis, struct message *message);
void log_xid(struct analysis *analysis, struct message *message);
/* The finding for a status that a call returned, as if a log had the line `text`. It has no key. */
struct finding *log_finding_of_status(const struct row *status, const char *text);
