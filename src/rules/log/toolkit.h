/* A toolkit against its GPU targets, its PTX and its host compiler. */
#pragma once

#include "rules/log/analysis.h"

void log_architecture(struct analysis *analysis, struct message *message);
void log_ptx_version(struct analysis *analysis, struct message *message);
void log_host_compiler(struct analysis *analysis, struct message *message);
