/* The syntax of data files. Only table.c and the checker use this. */
#pragma once

#include "facts/table.h"

/* A "%table NAME" or "%rows NAME" line, and what follows it up to the next such line. */
struct table_section {
    const char *name;
    const char *start, *end;
    bool declares; /* it is a %table */
};
typedef VEC(struct table_section) table_section_list;

/* `origin` points into the data file. */
typedef void table_problem_handler(const char *origin, const char *problem);

table_section_list table_sections(const struct embedded_file *file);
/* Makes one table from all its sections; NULL if none declares it. */
struct table *table_parse(table_section_list sections, table_problem_handler *on_problem);
/* NULL if the table has no such field. */
struct table_field *table_field(const struct table *table, const char *name);
