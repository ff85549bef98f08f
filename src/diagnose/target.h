/* The list of the kinds of target. Code outside diagnose/targets/ asks a kind for its properties,
 * and never which kind it is. */
#pragma once

#include "diagnose/targets/kind.h"

/* Finds the kind of `target->request`'s target, and sets `target->path`. NULL with an error. */
const struct target_kind *target_recognise(struct target *target, struct error *error);
bool target_collect(const struct target_kind *kind, const struct target *target,
                    struct error *error);

/* NULL when no kind has that word. */
const struct target_kind *target_kind_named(const char *subject);
const struct target_kind *target_kind_of(const struct evidence *evidence);
/* The words of all kinds. */
str_list target_subjects(void);
