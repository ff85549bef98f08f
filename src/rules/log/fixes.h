/* The `fix` and `check` fields of a signature or a cause. */
#pragma once

#include "evidence/finding.h"
#include "evidence/log.h"
#include "facts/table.h"

/* Leaves out a fix that lacks a value. */
void fixes_add(struct finding *finding, const struct row *record, value_list values);
/* For the build's check: what is wrong with the actions of such a field, or NULL. */
const char *fixes_problem(const char *fix);
