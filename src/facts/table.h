/* The tables of data/, compiled in and parsed on first use. data/README.md gives their format. */
#pragma once

#include "base/embedded.h"
#include "base/str.h"

struct table;

struct row {
    const struct table *table;
    const char **cells; /* one for each field */
    const char *origin; /* its first line in the data file */
};

struct table_field {
    const char *name;
    const char *origin; /* its %field line; NULL for `source`, which every table has */
    struct table_index *index;
};

struct table {
    const char *name;
    const char *origin; /* its %table line */
    VEC(struct table_field) fields;
    struct row *rows;
    size_t row_count;
};

/* Its rows from all files. An undeclared table or field is an internal error, here and below. */
const struct table *table_get(const char *name);

#define TABLE_EACH(it, name)                                                                       \
    for (const struct row *it = table_get(name)->rows,                                             \
                          *it##_end = it + table_get(name)->row_count;                             \
         it < it##_end; it++)

/* The first row with `value` in `field`, or NULL. */
const struct row *table_find(const char *name, const char *field, const char *value);
/* The first row whose pattern in `field` matches `text`, or NULL. */
const struct row *table_match(const char *name, const char *field, const char *text);

/* NULL for an empty cell, and for a NULL row. */
const char *row_text(const struct row *row, const char *field);
/* The values of a repeated field. */
str_list row_list(const struct row *row, const char *field);
int row_number(const struct row *row, const char *field);
bool row_is(const struct row *row, const char *field, const char *value);
/* Whether the pattern in `field` matches; an empty cell admits any text. */
bool row_admits(const struct row *row, const char *field, const char *text);
/* Whether the row's `from` and `below` cells admit the version. */
bool row_covers(const struct row *row, const char *version);

/* "data/FILE:LINE" of value number `index` of a field, or of the row when `field` is NULL. */
const char *row_place(const struct row *row, const char *field, size_t index);
/* "data/FILE:LINE" of an `origin`. */
const char *table_place(const char *origin);

/* For the checker: reads other files in place of those compiled in, and tells `on_problem` what
 * cannot be parsed. Call it before any table is read. A NULL name ends the list. */
void table_use_files(const struct embedded_file *others,
                     void (*on_problem)(const char *place, const char *problem));
