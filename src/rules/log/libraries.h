/* Libraries that a log says are absent, or of the wrong version. */
#pragma once

#include "rules/log/analysis.h"

void log_missing_library(struct analysis *analysis, struct message *message);
void log_version_node(struct analysis *analysis, struct message *message);
void log_built_and_loaded(struct analysis *analysis, struct message *message);
/* Compares the messages of the whole log. */
void log_nccl_versions(struct analysis *analysis);
