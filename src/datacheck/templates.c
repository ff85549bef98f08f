/* Checks the records that state findings, such as log signatures: their rules, texts and fixes. */
#include <string.h>

#include "advice/fixes.h"
#include "advice/template.h"
#include "base/pattern.h"
#include "datacheck/check.h"
#include "facts/signatures.h"
#include "facts/table_parse.h"
#include "rules/log/dispatch.h"

static void add_groups(str_list *names, const struct row *record)
{
    signature_list signatures = signatures_all();
    VEC_EACH(signature, signatures) {
        if (signature->record != record || signature->status)
            continue;
        for (const char *at = signature_expand(signature->source); (at = strstr(at, "(?<")); at++)
            str_list_add_once(names, pattern_capture("^\\(\\?<(\\w+)>", at));
    }
}

static str_list context_values(void)
{
    str_list names = str_words(log_rule_find("context")->gives, " ");
    TABLE_EACH(record, "signatures")
        if (row_is(record, "rule", "context"))
            add_groups(&names, record);
    return names;
}

/* A cause or a shared fix can be reached from many signatures and rules. */
static str_list all_values(void)
{
    str_list names = {0};
    TABLE_EACH(record, "signatures")
        add_groups(&names, record);
    str_list_add_all(&names, log_rule_values());
    return names;
}

static void check_conditions(const struct row *record, str_list known)
{
    static const char *const fields[] = {"needs", "unless", "note_if"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *name = row_text(record, fields[i]);
        if (name && !str_list_has(known, name))
            check_fail(row_place(record, fields[i], 0), "nothing gives the value `%s`", name);
    }
}

static void check_actions(const struct row *record, const char *field)
{
    str_list fixes = row_list(record, field);
    for (size_t i = 0; i < fixes.count; i++) {
        const char *problem = fixes_problem(fixes.items[i]);
        if (problem)
            check_fail(row_place(record, field, i), "%s", problem);
    }
}

static void check_values(const struct row *record, const char *field, str_list known)
{
    str_list texts = row_list(record, field);
    for (size_t i = 0; i < texts.count; i++) {
        const char *problem = template_problem(texts.items[i], known);
        if (problem)
            check_fail(row_place(record, field, i), "%s", problem);
    }
}

static void check_texts(const struct row *record, str_list known)
{
    static const char *const fields[] = {"title", "summary", "symptom", "evidence",
                                         "also",  "fix",     "check"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        check_values(record, fields[i], known);
    if (table_field(record->table, "pick")) {
        check_values(record, "pick", known);
        check_values(record, "pick_replaces", known);
    }
    check_conditions(record, known);
    check_actions(record, "fix");
    check_actions(record, "check");
    if (!row_text(record, "id"))
        return;
    static const char *const of_findings[] = {"stage", "title", "symptom", "fix"};
    for (size_t i = 0; i < COUNT_OF(of_findings); i++)
        if (!row_text(record, of_findings[i]))
            check_fail(row_place(record, NULL, 0), "a finding needs a `%s`", of_findings[i]);
}

static void check_meaning(const struct row *signature)
{
    const char *rule = row_text(signature, "rule");
    int meanings = !!rule + !!row_text(signature, "cause") + !!row_text(signature, "id");
    if (meanings != 1)
        check_fail(row_place(signature, NULL, 0),
                   "a signature has one of `id`, `cause` and `rule`");
    if (rule && !log_rule_find(rule))
        check_fail(row_place(signature, "rule", 0), "src/rules/log/ has no rule `%s`", rule);
}

void check_templates(void)
{
    str_list context = context_values();
    TABLE_EACH(signature, "signatures") {
        str_list known = {0};
        str_list_add_all(&known, context);
        add_groups(&known, signature);
        check_meaning(signature);
        check_texts(signature, known);
    }
    str_list all = all_values();
    TABLE_EACH(cause, "causes")
        check_texts(cause, all);
    TABLE_EACH(shared, "shared-fixes") {
        str_list known = str_words(row_text(shared, "takes"), " ");
        str_list_add_all(&known, all);
        check_values(shared, "fix", known);
        check_actions(shared, "fix");
    }
    TABLE_EACH(fault, "health-faults") {
        check_values(fault, "fix", str_list_of("gpu"));
        check_actions(fault, "fix");
    }
    TABLE_EACH(status, "driver-statuses") {
        check_values(status, "fix", (str_list){0});
        check_actions(status, "fix");
    }
    TABLE_EACH(maker, "kernel-makers") {
        check_values(maker, "fix", str_list_of("xla_flags"));
        check_actions(maker, "fix");
    }
}
