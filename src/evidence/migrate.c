#include "evidence/migrate.h"

#include <stdbool.h>

#include "base/pattern.h"
#include "evidence/log.h"

/* The shapes read null as absent. */
static json_t *get_present(const json_t *record, const char *name)
{
    json_t *value = json_object_get(record, name);
    return json_is_null(value) ? NULL : value;
}

/* Format 1 has a fix's settings, and a command for a POSIX shell. */
static json_t *actions_of_format_1(const json_t *fix)
{
    json_t *actions = json_array();
    json_t *command = get_present(fix, "command");
    json_t *setting;
    size_t i;
    json_array_foreach(json_object_get(fix, "settings"), i, setting)
    {
        json_t *value = get_present(setting, "value");
        const char *kind = value ? "set" : "unset";
        json_array_append_new(actions, json_pack("{ss sO* sO*}", "kind", kind, "name",
                                                 json_object_get(setting, "name"), "value", value));
    }
    if (command && !json_array_size(actions))
        json_array_append_new(actions, json_pack("{ss sO ss}", "kind", "run", "command", command,
                                                 "effect", "changes"));
    return actions;
}

static void migrate_proof(json_t *proof)
{
    json_t *fix;
    size_t i;
    json_object_set_new(proof, "may_hold_title", json_true());
    json_array_foreach(json_object_get(proof, "fixes"), i, fix)
    {
        json_object_set_new(fix, "actions", actions_of_format_1(fix));
        json_object_set_new(fix, "is_lasting", json_boolean(i > 0));
    }
}

/* Leaves out a value that is absent. */
static void add_value(json_t *values, const char *name, json_t *text)
{
    if (text)
        json_array_append_new(values, json_pack("{ss sO}", "name", name, "text", text));
}

static void add_own_value(json_t *values, const char *name, const char *text)
{
    if (text)
        json_array_append_new(values, json_pack("{ss ss}", "name", name, "text", text));
}

/* Format 1 has some facts only as words. They are those of its release, and no longer change. */
static void add_values_from_words(json_t *values, const json_t *finding)
{
    const char *title = json_string_value(json_object_get(finding, "title"));
    if (str_equal(json_string_value(json_object_get(finding, "id")), "rank-failed")) {
        add_own_value(values, "rank", pattern_capture("^rank (\\d+) failed first", title));
        add_own_value(values, "has_waiters", pattern_capture("waited", title));
    }
    json_t *line;
    size_t i;
    json_array_foreach(json_object_get(finding, "evidence"), i, line)
    {
        bool is_quote = str_contains(json_string_value(line), "line ");
        if (i > 0) /* the first is the clue's text */
            add_value(values, is_quote ? "quote" : "evidence", line);
    }
}

/* The lines that a finding came from are gone, so the clue carries the finding's own fields.
 * src/rules/run/migrated.c reads them. */
static json_t *clue_of_finding(const json_t *finding)
{
    static const char *const plain[] = {"id", "severity", "title", "symptom"};
    json_t *values = json_array();
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        add_value(values, plain[i], json_object_get(finding, plain[i]));
    add_values_from_words(values, finding);
    json_t *item;
    size_t i;
    json_array_foreach(json_object_get(finding, "fixes"), i, item)
    {
        add_value(values, "fix", json_object_get(item, "text"));
        add_value(values, "command", json_object_get(item, "command"));
    }
    json_array_foreach(json_object_get(finding, "alternatives"), i, item)
    {
        add_value(values, "also_id", json_object_get(item, "id"));
        add_value(values, "also", json_object_get(item, "text"));
    }
    return json_pack("{ss so si sO* sO* sO*}", "signature", MIGRATED_SIGNATURE, "values", values,
                     "rank", NO_RANK, "text",
                     json_array_get(json_object_get(finding, "evidence"), 0), "line",
                     json_object_get(finding, "line"), "count", json_object_get(finding, "count"));
}

/* Each clue has the index of its finding, so a run's list of indexes stays as it is. */
static void migrate_outputs(json_t *document)
{
    json_t *clues = json_array();
    json_t *record;
    size_t i;
    json_array_foreach(json_object_get(document, "finding_records"), i, record)
        json_array_append_new(clues, clue_of_finding(record));
    json_object_set_new(document, "clue_records", clues);
    json_array_foreach(json_object_get(document, "runs"), i, record)
    {
        json_t *indexes = json_object_get(record, "output_findings");
        if (json_array_size(indexes))
            json_object_set_new(record, "outputs", json_pack("[{sO}]", "clues", indexes));
    }
}

static void migrate_format_1(json_t *document)
{
    json_t *record;
    size_t i;
    json_array_foreach(json_object_get(document, "proofs"), i, record) migrate_proof(record);
    migrate_outputs(document);
}

void migrate_snapshot(json_t *document, json_int_t format)
{
    if (format == 1)
        migrate_format_1(document);
}
