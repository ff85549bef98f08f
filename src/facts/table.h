/* The files of data/, compiled in and parsed on first use. */
#pragma once

#include "base/str.h"

struct table;

struct row {
    const struct table *table;
    const char **cells;
};

struct table {
    str_list columns;
    struct row *rows;
    size_t row_count;
    struct table_index *indexes; /* one a column, for `table_find` */
    bool is_sparse;              /* records: a field that none has is empty, not a mistake */
};

/* The text of data/NAME. */
const char *table_file(const char *name);
/* The rows of data/NAME.tsv, or the records in the files of the folder data/NAME. A record is
 * "field: value" lines up to an empty one; a repeated field's values are joined by line ends. */
const struct table *table_get(const char *name);

#define TABLE_EACH(it, name)                                                                       \
    for (const struct row *it = table_get(name)->rows,                                             \
                          *it##_end = it + table_get(name)->row_count;                             \
         it < it##_end; it++)

/* The first row with `value` in `column`, or NULL. */
const struct row *table_find(const char *name, const char *column, const char *value);
/* The first row whose pattern in `column` matches `text`, or NULL. */
const struct row *table_match(const char *name, const char *column, const char *text);

/* NULL for an empty cell, and for a NULL row. */
const char *row_text(const struct row *row, const char *column);
/* The values of a repeated field. */
str_list row_list(const struct row *row, const char *column);
int row_number(const struct row *row, const char *column);
bool row_is(const struct row *row, const char *column, const char *value);
/* Whether the row's `from` and `below` cells admit the version. */
bool row_covers(const struct row *row, const char *version);
