/* A check of the machine or the program decides between the causes that a log allows. */
#pragma once

#include "evidence/evidence.h"

/* The finding of a check that confirms one from a log, or NULL. It may be a new one, which is not
 * in `from_check`. */
struct finding *log_confirmation(const struct finding *from_log, const struct evidence *evidence,
                                 const struct conclusions *from_check);
/* Replaces the log's findings by those that confirm them, and adds the rest of the check. */
void log_add_check(struct conclusions *from_log, const struct evidence *evidence,
                   const struct conclusions *from_check);
