/* Status codes. Each look-up gives a row of `statuses` or NULL; a status of the driver gives the
 * runtime's row of the same number. */
#pragma once

#include "facts/table.h"

const struct row *status_by_name(const char *name);
const struct row *status_by_code(const char *api, int code);
/* The status whose message `text` starts with, whatever its case. */
const struct row *status_by_message(const char *api, const char *text);
/* By the name of the function that returned it. */
const struct row *status_of_call(const char *call, int code);
/* Its first record in `causes`. */
const struct row *status_cause(const struct row *status);
/* Whether it means that the driver or a library is at fault, and not the program. */
bool status_blames_the_stack(const struct row *status);
/* Whether `causes` has more to say of it than its name. */
bool status_has_own_cause(const struct row *status);
