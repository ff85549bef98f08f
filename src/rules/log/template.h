/* Fills the texts of data/signatures and data/causes with a clue's values.
 * {name} and {name|filter} stand for a value; <<...>> is left out when one inside is unknown. */
#pragma once

#include "evidence/log.h"

/* NULL when a value outside <<...>> is unknown. In a command, values are quoted for the shell. */
const char *template_fill(const char *text, value_list values, bool is_command);
