/* The program that the build runs over data/. It is no part of cuwhy. */
#pragma once

#include "facts/table.h"

/* Prints "PLACE: PROBLEM" and makes the build fail. `place` comes from row_place(). */
void check_fail(const char *place, const char *format, ...) PRINTF_LIKE(2, 3);
size_t check_failure_count(void);
/* PCRE2's message, or NULL if the pattern compiles. */
const char *check_pattern_problem(const char *pattern);

/* fields.c: holds the rows of each table against its declaration. */
void check_fields(str_list tables);
/* examples.c: each pattern of a log signature compiles, and has an example that fires it. */
void check_examples(void);
/* templates.c: the rules, values and filters that signatures and causes name exist. It relies on
 * patterns that compile. */
void check_templates(void);
