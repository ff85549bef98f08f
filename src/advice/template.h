/* Fills the texts of a record, such as a log signature, with values.
 * {name} and {name|filter} stand for a value; <<...>> is left out when one inside is unknown. */
#pragma once

#include "evidence/log.h"

/* NULL when a value outside <<...>> is unknown. */
const char *template_fill(const char *text, value_list values);
typedef const char *template_quoter(const char *value);
/* The same, with each value passed through `quote`, and never shortened. */
const char *template_fill_quoted(const char *text, value_list values, template_quoter *quote);
/* For the build's check: what is wrong with a template, or NULL. */
const char *template_problem(const char *text, str_list known_values);
