#include "facts/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/embedded.h"
#include "base/map.h"
#include "base/pattern.h"
#include "base/version.h"

/* An index costs about as much as that many searches without one. */
enum { MOST_FIELDS = 24, SEARCHES_BEFORE_INDEX = 16 };

struct table_index {
    size_t searches;
    struct map rows;
};

extern const struct embedded_file data_files[];

static _Noreturn void die_unknown(const char *kind, const char *name)
{
    fprintf(stderr, "cuwhy: internal error: no %s is named %s\n", kind, name);
    exit(2);
}

const char *table_file(const char *name)
{
    for (const struct embedded_file *file = data_files; file->name; file++)
        if (str_equal(file->name, name))
            return (const char *)file->start;
    die_unknown("data file", name);
}

static struct table *parse(char *text)
{
    struct table *table = ARENA_NEW(struct table);
    size_t line_count = 1;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        line_count++;
    table->rows = arena_array(line_count, sizeof *table->rows);
    for (char *line; (line = strsep(&text, "\n"));) {
        if (line[0] == '#' || line[0] == '\0')
            continue;
        if (!table->columns.count) {
            table->columns = str_split(line, "\t");
            continue;
        }
        const char **cells = arena_array(table->columns.count, sizeof *cells);
        for (size_t i = 0; i < table->columns.count && line; i++) {
            const char *cell = strsep(&line, "\t");
            cells[i] = *cell ? cell : NULL;
        }
        table->rows[table->row_count++] = (struct row){table, cells};
    }
    return table;
}

static size_t column_index(const struct table *table, const char *column)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcmp(table->columns.items[i], column) == 0)
            return i;
    die_unknown("column", column);
}

static void add_field(struct table *table, const char **cells, char *line)
{
    const char *field = strsep(&line, ":");
    str_list_add_once(&table->columns, field);
    if (!line || table->columns.count > MOST_FIELDS)
        die_unknown("field", field);
    const char **cell = &cells[column_index(table, field)];
    line += *line == ' ';
    *cell = *cell ? str_format("%s\n%s", *cell, line) : line;
}

static struct table *parse_records(const char *folder)
{
    struct table *table = ARENA_NEW(struct table);
    VEC(struct row) rows = {0};
    for (const struct embedded_file *file = data_files; file->name; file++) {
        char *text = str_starts(file->name, folder) ? str_copy((const char *)file->start) : NULL;
        const char **cells = NULL;
        for (char *line; (line = strsep(&text, "\n"));) {
            if (line[0] == '#' || line[0] == '\0') {
                cells = NULL;
                continue;
            }
            if (!cells) {
                cells = arena_array(MOST_FIELDS, sizeof *cells);
                VEC_PUSH(rows, (struct row){table, cells});
            }
            add_field(table, cells, line);
        }
    }
    table->rows = rows.items;
    table->is_sparse = true;
    table->row_count = rows.count;
    return table;
}

const struct table *table_get(const char *name)
{
    static struct map parsed;
    struct table *table = map_get(&parsed, name);
    if (!table) {
        table = parse_records(str_format("%s/", name));
        if (!table->row_count)
            table = parse(str_copy(table_file(str_format("%s.tsv", name))));
        table->indexes = arena_array(table->columns.count, sizeof *table->indexes);
        map_put(&parsed, name, table);
    }
    return table;
}

const struct row *table_find(const char *name, const char *column, const char *value)
{
    const struct table *table = table_get(name);
    size_t index = column_index(table, column);
    struct table_index *known = &table->indexes[index];
    if (known->searches++ == SEARCHES_BEFORE_INDEX)
        for (size_t i = table->row_count; i-- > 0;)
            if (table->rows[i].cells[index])
                map_put(&known->rows, table->rows[i].cells[index], &table->rows[i]);
    if (known->searches > SEARCHES_BEFORE_INDEX)
        return value ? map_get(&known->rows, value) : NULL;
    TABLE_EACH(row, name)
        if (str_equal(row->cells[index], value))
            return row;
    return NULL;
}

const struct row *table_match(const char *name, const char *column, const char *text)
{
    TABLE_EACH(row, name)
        if (pattern_matches(row_text(row, column), text))
            return row;
    return NULL;
}

const char *row_text(const struct row *row, const char *column)
{
    if (!row || (row->table->is_sparse && !str_list_has(row->table->columns, column)))
        return NULL;
    return row->cells[column_index(row->table, column)];
}

str_list row_list(const struct row *row, const char *column)
{
    return str_words(row_text(row, column), "\n");
}

int row_number(const struct row *row, const char *column)
{
    return str_number(row_text(row, column));
}

bool row_is(const struct row *row, const char *column, const char *value)
{
    return str_equal(row_text(row, column), value);
}

bool row_covers(const struct row *row, const char *version)
{
    return version_within(version, row_text(row, "from"), row_text(row, "below"));
}
