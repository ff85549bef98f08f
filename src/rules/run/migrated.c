#include "rules/run/migrated.h"

#include "facts/table.h"
#include "rules/log/ranks.h"

static enum stage usual_stage(const char *id)
{
    const struct row *record = table_find("causes", "id", id);
    if (!record)
        record = table_find("signatures", "id", id);
    return stage_parse(row_text(record, "stage"));
}

/* The values of a list come in order: a `command` follows its `fix`, an `also` its `also_id`. */
static void add_lists(struct finding *finding, value_list values, const char *quote_prefix)
{
    const char *other_id = NULL;
    VEC_EACH(value, values) {
        if (str_equal(value->name, "quote"))
            finding_add_evidence(finding, "%s%s", quote_prefix, value->text);
        else if (str_equal(value->name, "evidence"))
            finding_add_evidence(finding, "%s", value->text);
        else if (str_equal(value->name, "fix"))
            VEC_PUSH(finding->fixes, (struct fix){value->text});
        else if (str_equal(value->name, "command") && finding->fixes.count)
            /* Nothing tells whether it is safe to run unattended. */
            VEC_LAST(finding->fixes)->actions = ACTIONS(action_run(RUN_BY_HAND, value->text));
        else if (str_equal(value->name, "also_id"))
            other_id = value->text;
        else if (str_equal(value->name, "also") && other_id)
            VEC_PUSH(finding->alternatives, (struct alternative){other_id, value->text});
    }
}

struct finding *migrated_finding(const struct clue *clue, const char *quote_prefix)
{
    value_list values = clue->values;
    const char *id = values_get(values, "id");
    const char *title = values_get(values, "title");
    enum severity severity = severity_parse(values_get(values, "severity"));
    if (!str_equal(clue->signature, MIGRATED_SIGNATURE) || !id || !title || !severity)
        return NULL;
    /* The saved title is all that tells it from others, and no rewording reaches it. */
    struct finding *finding = conclusions_add(&(struct conclusions){0}, severity, id,
                                              usual_stage(id), KEY(title), "%s", title);
    finding->symptom = str_or(values_get(values, "symptom"), "it fails");
    finding->line = clue->line;
    finding->count = clue->count;
    if (values_get(values, "rank")) {
        finding->rank = str_number(values_get(values, "rank"));
        finding->key = log_failed_rank_key(finding->rank, values_get(values, "has_waiters"));
    }
    finding_add_evidence(finding, "%s%s", quote_prefix, clue->text);
    add_lists(finding, values, quote_prefix);
    return finding;
}
