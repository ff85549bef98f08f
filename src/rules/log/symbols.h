/* Undefined symbols, at link time and at run time: which library has each, and since when. */
#pragma once

#include "rules/log/analysis.h"

void log_undefined_symbol(struct analysis *analysis, struct message *message);
void log_link_undefined(struct analysis *analysis, struct message *message);
void log_link_not_found(struct analysis *analysis, struct message *message);
void log_link_needed(struct analysis *analysis, struct message *message);
