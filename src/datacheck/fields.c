/* Reads each "%field NAME: TYPE, OPTION... -- meaning" line, and checks the values against it. */
#include <string.h>

#include "base/map.h"
#include "base/pattern.h"
#include "base/version.h"
#include "datacheck/check.h"
#include "facts/table_parse.h"

struct rule {
    const struct table *table;
    const char *field;
    const struct type *type;
    str_list choices; /* what follows "one of" or "key of" */
    bool is_required, is_repeated, is_list, is_unique;
    const char *unique_with; /* another field, when only the pair must be unique */
};

struct type {
    const char *name;
    /* What is wrong with the value, in words that follow it; NULL if nothing is. */
    const char *(*problem)(const struct rule *rule, const char *value);
    bool takes_choices;
};

static str_list declared_tables;

static const char *text_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    return value[strspn(value, " \t")] ? NULL : "is blank";
}

static const char *number_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    return pattern_matches("^\\d{1,9}$", value) ? NULL : "is not a number";
}

static const char *hex_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    return pattern_matches("^[0-9a-f]+$", value) ? NULL : "is not a hexadecimal number";
}

static const char *version_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    return version_is_valid(value) ? NULL : "is not a version";
}

static const char *flag_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    return str_equal(value, "yes") ? NULL : "is not `yes`; leave the field out for no";
}

static const char *name_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    if (pattern_matches("^[a-z0-9]+(-[a-z0-9]+)*$", value))
        return NULL;
    return "is not a name of small letters, digits and dashes";
}

static const char *pattern_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    const char *problem = check_pattern_problem(value);
    return problem ? str_format("is not a pattern: %s", problem) : NULL;
}

static const char *search_problem(const struct rule *rule, const char *value)
{
    const char *space = strchr(value, ' ');
    return space ? pattern_problem(rule, space + 1) : "is not `FILES PATTERN`";
}

static const char *choice_problem(const struct rule *rule, const char *value)
{
    if (str_list_has(rule->choices, value))
        return NULL;
    return str_format("is not one of %s", str_join(rule->choices, ", "));
}

static bool is_declared(const char *table, const char *field)
{
    return str_list_has(declared_tables, table) && table_field(table_get(table), field);
}

/* A choice is TABLE.FIELD, or a word that stands for itself. */
static const char *key_problem(const struct rule *rule, const char *value)
{
    VEC_EACH_POINTER(choice, rule->choices) {
        str_list parts = str_split(choice, ".");
        if (parts.count == 1 && str_equal(choice, value))
            return NULL;
        if (parts.count == 2 && table_find(parts.items[0], parts.items[1], value))
            return NULL;
    }
    return str_format("is not in %s", str_join(rule->choices, " or "));
}

static const char *finding_problem(const struct rule *rule, const char *value)
{
    (void)rule;
    if (is_declared("findings", "id") && table_find("findings", "id", value))
        return NULL;
    return "is not a finding of data/findings.txt";
}

static const char *finding_and_text_problem(const struct rule *rule, const char *value)
{
    const char *id = pattern_capture("^([^:]+): \\S", value);
    return id ? finding_problem(rule, id) : "is not `ID: text`";
}

static const struct type types[] = {
    {"text", text_problem},
    {"name", name_problem},
    {"number", number_problem},
    {"hex", hex_problem},
    {"version", version_problem},
    {"flag", flag_problem},
    {"pattern", pattern_problem},
    {"files and pattern", search_problem},
    {"finding", finding_problem},
    {"finding and text", finding_and_text_problem},
    {"one of ", choice_problem, .takes_choices = true},
    {"key of ", key_problem, .takes_choices = true},
};

/* These two return what is wrong with the declaration, or NULL. */
static const char *read_type(struct rule *rule, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (str_equal(text, types[i].name)) {
            rule->type = &types[i];
        } else if (types[i].takes_choices && str_starts(text, types[i].name)) {
            rule->type = &types[i];
            rule->choices = str_words(text + strlen(types[i].name), "|");
        }
    }
    if (!rule->type)
        return str_format("`%s` is not a type", text);
    if (rule->type->problem != key_problem)
        return NULL;
    VEC_EACH_POINTER(choice, rule->choices) {
        str_list parts = str_split(choice, ".");
        if (parts.count > 1 && !is_declared(parts.items[0], parts.items[1]))
            return str_format("no table declares `%s`", choice);
    }
    return NULL;
}

static const char *read_option(struct rule *rule, const char *option)
{
    const char *partner = pattern_capture("^unique with (\\w+)$", option);
    if (str_equal(option, "required")) {
        rule->is_required = true;
    } else if (str_equal(option, "repeated")) {
        rule->is_repeated = true;
    } else if (str_equal(option, "list")) {
        rule->is_list = true;
    } else if (str_equal(option, "unique") || (partner && table_field(rule->table, partner))) {
        rule->is_unique = true;
        rule->unique_with = partner;
    } else {
        return str_format("`%s` is not required, repeated, list, unique or unique with a field",
                          option);
    }
    return NULL;
}

/* False when the declaration has a mistake. */
static bool read_rule(struct rule *rule, const struct table_field *field)
{
    const char *terms = "text, required";
    if (field->origin)
        terms = pattern_capture("^%field \\w+: (\\w.*?) -- \\S",
                                str_slice(field->origin, strcspn(field->origin, "\n")));
    const char *problem = "the line is not `%field NAME: TYPE, OPTION... -- meaning`";
    if (terms) {
        str_list words = str_split(terms, ",");
        problem = read_type(rule, str_trim(words.items[0]));
        for (size_t i = 1; i < words.count && !problem; i++)
            problem = read_option(rule, str_trim(words.items[i]));
    }
    if (problem)
        check_fail(table_place(field->origin), "%s", problem);
    return !problem;
}

static void check_value(const struct rule *rule, const struct row *row, size_t index,
                        const char *value)
{
    str_list items = rule->is_list ? str_words(value, " ") : str_list_of(value);
    VEC_EACH_POINTER(item, items) {
        const char *problem = rule->type->problem(rule, item);
        if (problem)
            check_fail(row_place(row, rule->field, index), "%s: `%s` %s", rule->field, item,
                       problem);
    }
}

static void check_unique(const struct rule *rule, const struct row *row, struct map *seen)
{
    const char *value = row_text(row, rule->field);
    const char *key = value;
    if (rule->unique_with)
        key = str_format("%s\t%s", value, str_or(row_text(row, rule->unique_with), ""));
    const struct row *first = map_get(seen, key);
    if (first)
        check_fail(row_place(row, rule->field, 0), "%s: `%s` is already at %s", rule->field, value,
                   row_place(first, rule->field, 0));
    else
        map_put(seen, key, (void *)row);
}

static void check_rule(const struct rule *rule)
{
    struct map seen = {0};
    TABLE_EACH(row, rule->table->name) {
        const char *text = row_text(row, rule->field);
        if (!text) {
            if (rule->is_required)
                check_fail(row_place(row, NULL, 0), "`%s` is missing", rule->field);
            continue;
        }
        str_list values = row_list(row, rule->field);
        /* The paragraphs of an entry are one value. */
        bool is_entry = row->origin[0] == '=';
        if (values.count > 1 && !rule->is_repeated && !is_entry)
            check_fail(row_place(row, rule->field, 1), "`%s` is given twice", rule->field);
        for (size_t i = 0; i < values.count; i++)
            check_value(rule, row, i, values.items[i]);
        if (rule->is_unique)
            check_unique(rule, row, &seen);
    }
}

void check_fields(str_list tables)
{
    declared_tables = tables;
    /* A line that cannot be parsed would show again as missing fields and dangling keys. */
    VEC_EACH_POINTER(name, tables)
        table_get(name);
    if (check_failure_count())
        return;
    VEC_EACH_POINTER(name, tables) {
        const struct table *table = table_get(name);
        if (!table->row_count)
            check_fail(table_place(table->origin), "the table %s has no rows", name);
        VEC_EACH(field, table->fields) {
            struct rule rule = {.table = table, .field = field->name};
            if (read_rule(&rule, field))
                check_rule(&rule);
        }
    }
}
