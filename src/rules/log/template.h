/* Fills the texts of data/logs/signatures and data/logs/causes with a clue's values.
 * {name} and {name|filter} stand for a value; <<...>> is left out when one inside is unknown. */
#pragma once

#include "evidence/log.h"

/* NULL when a value outside <<...>> is unknown. */
const char *template_fill(const char *text, value_list values);
/* The same, with the values quoted for a shell. */
const char *template_fill_command(const char *text, value_list values);
