#include "evidence/migrate.h"

#include <stdbool.h>

/* Format 1 has a fix's settings, and a command for a POSIX shell. */
static json_t *actions_of_format_1(const json_t *fix, const char *effect)
{
    json_t *actions = json_array();
    json_t *command = json_object_get(fix, "command");
    json_t *setting;
    size_t i;
    json_array_foreach(json_object_get(fix, "settings"), i, setting)
    {
        json_t *value = json_object_get(setting, "value");
        const char *kind = value ? "set" : "unset";
        json_array_append_new(actions, json_pack("{ss sO* sO*}", "kind", kind, "name",
                                                 json_object_get(setting, "name"), "value", value));
    }
    if (command && !json_array_size(actions))
        json_array_append_new(
            actions, json_pack("{ss sO ss}", "kind", "run", "command", command, "effect", effect));
    return actions;
}

static void migrate_proof(json_t *proof)
{
    json_t *fix;
    size_t i;
    json_object_set_new(proof, "may_hold_title", json_true());
    json_array_foreach(json_object_get(proof, "fixes"), i, fix)
    {
        json_object_set_new(fix, "actions", actions_of_format_1(fix, "changes"));
        json_object_set_new(fix, "is_lasting", json_boolean(i > 0));
    }
}

/* Nothing tells whether the command of a log's finding is safe to run unattended. */
static void migrate_finding(json_t *finding)
{
    json_t *fix;
    size_t i;
    json_array_foreach(json_object_get(finding, "fixes"), i, fix)
        json_object_set_new(fix, "actions", actions_of_format_1(fix, "by-hand"));
}

static void migrate_format_1(json_t *document)
{
    json_t *record;
    size_t i;
    json_array_foreach(json_object_get(document, "proofs"), i, record) migrate_proof(record);
    json_array_foreach(json_object_get(document, "finding_records"), i, record)
        migrate_finding(record);
}

void migrate_snapshot(json_t *document, json_int_t format)
{
    if (format == 1)
        migrate_format_1(document);
}
