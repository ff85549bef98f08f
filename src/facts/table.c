#include "facts/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/table_parse.h"

/* Making an index costs about as much as this many searches without one. */
enum { SEARCHES_BEFORE_INDEX = 16 };

struct table_index {
    size_t searches;
    struct map rows;
};

/* cmake/data.cmake writes both: the files, and for each the names of its tables, as " one two ".
 * So a table is found without a look into the other files. */
extern const struct embedded_file data_files[];
extern const char *const data_file_tables[];

static _Noreturn void die(const char *place, const char *problem)
{
    fprintf(stderr, "cuwhy: internal error: %s: %s\n", place, problem);
    exit(2);
}

static const struct embedded_file *files = data_files;
static void (*report_problem)(const char *place, const char *problem) = die;

void table_use_files(const struct embedded_file *others,
                     void (*on_problem)(const char *place, const char *problem))
{
    files = others;
    report_problem = on_problem;
}

const char *table_place(const char *origin)
{
    for (const struct embedded_file *file = files; file->name; file++) {
        if ((uintptr_t)origin < (uintptr_t)file->start || (uintptr_t)origin > (uintptr_t)file->end)
            continue;
        size_t line = 1;
        for (const char *at = (const char *)file->start; at < origin; at++)
            line += *at == '\n';
        return str_format("data/%s:%zu", file->name, line);
    }
    return "data";
}

const char *row_place(const struct row *row, const char *field, size_t index)
{
    if (!field)
        return table_place(row->origin);
    const char *label = str_format("%s:", field);
    /* A record has a line for each value, and ends at an empty line. Other rows have no labels. */
    const char *line = row->origin;
    while (*line && *line != '\n' && *line != '%') {
        if (str_starts(line, label) && index-- == 0)
            return table_place(line);
        line += strcspn(line, "\n");
        if (*line)
            line++;
    }
    return table_place(row->origin);
}

static void on_parse_problem(const char *origin, const char *problem)
{
    report_problem(table_place(origin), problem);
}

static table_section_list find_sections(const char *name)
{
    table_section_list found = {0};
    const char *listed = str_format(" %s ", name);
    for (size_t i = 0; files[i].name; i++) {
        if (files == data_files && !strstr(data_file_tables[i], listed))
            continue;
        table_section_list sections = table_sections(&files[i]);
        VEC_EACH(section, sections)
            if (str_equal(section->name, name))
                VEC_PUSH(found, *section);
    }
    return found;
}

const struct table *table_get(const char *name)
{
    static struct map parsed;
    struct table *table = map_get(&parsed, name);
    if (table)
        return table;
    table = table_parse(find_sections(name), on_parse_problem);
    if (!table)
        die("data", str_format("no table is named %s", name));
    map_put(&parsed, table->name, table);
    return table;
}

static size_t cell_index(const struct table *table, const char *name)
{
    const struct table_field *field = table_field(table, name);
    if (!field)
        die(table_place(table->origin), str_format("%s has no field `%s`", table->name, name));
    return (size_t)(field - table->fields.items);
}

const struct row *table_find(const char *name, const char *field, const char *value)
{
    const struct table *table = table_get(name);
    size_t cell = cell_index(table, field);
    if (!table->fields.items[cell].index)
        table->fields.items[cell].index = ARENA_NEW(struct table_index);
    struct table_index *index = table->fields.items[cell].index;
    if (index->searches++ == SEARCHES_BEFORE_INDEX) {
        /* Backwards, so that the first of several equal rows stays. */
        for (size_t i = table->row_count; i-- > 0;)
            if (table->rows[i].cells[cell])
                map_put(&index->rows, table->rows[i].cells[cell], &table->rows[i]);
    }
    if (!value)
        return NULL;
    if (index->searches > SEARCHES_BEFORE_INDEX)
        return map_get(&index->rows, value);
    for (size_t i = 0; i < table->row_count; i++)
        if (str_equal(table->rows[i].cells[cell], value))
            return &table->rows[i];
    return NULL;
}

const struct row *table_match(const char *name, const char *field, const char *text)
{
    const struct table *table = table_get(name);
    size_t cell = cell_index(table, field);
    for (size_t i = 0; i < table->row_count; i++)
        if (pattern_matches(table->rows[i].cells[cell], text))
            return &table->rows[i];
    return NULL;
}

const char *row_text(const struct row *row, const char *field)
{
    return row ? row->cells[cell_index(row->table, field)] : NULL;
}

str_list row_list(const struct row *row, const char *field)
{
    return str_words(row_text(row, field), "\n");
}

int row_number(const struct row *row, const char *field)
{
    return str_number(row_text(row, field));
}

bool row_is(const struct row *row, const char *field, const char *value)
{
    return str_equal(row_text(row, field), value);
}

bool row_admits(const struct row *row, const char *field, const char *text)
{
    return !row_text(row, field) || pattern_matches(row_text(row, field), str_or(text, ""));
}

bool row_covers(const struct row *row, const char *version)
{
    return version_within(version, row_text(row, "from"), row_text(row, "below"));
}
