#include "rules/log/dispatch.h"

#include "rules/log/libraries.h"
#include "rules/log/ranks.h"
#include "rules/log/status.h"
#include "rules/log/symbols.h"
#include "rules/log/toolkit.h"

#define OWNER_VALUES "product provider flag target since gone is_driver is_mangled unversioned"

const struct log_rule log_rules[] = {
    {"missing-library", log_missing_library, NULL, "releases product purpose"},
    {"version-node", log_version_node, "node", "remedy releases"},
    {"built-and-loaded", log_built_and_loaded, "product built loaded", "exact_package"},
    {"undefined-symbol", log_undefined_symbol, "symbol", OWNER_VALUES " string_abi"},
    {"link-undefined", log_link_undefined, "symbol", OWNER_VALUES " has_flag"},
    {"link-not-found", log_link_not_found, "library", "product flag target is_driver"},
    {"link-needed", log_link_needed, "soname", "releases is_driver"},
    {"architecture", log_architecture, NULL, "first last"},
    {"ptx-version", log_ptx_version, "wanted current"},
    {"host-compiler", log_host_compiler, NULL, "cuda limit next"},
    {"status", log_status, NULL, "status message"},
    {"xid", log_xid, "code"},
    {"context"},
    {"nccl-version", NULL, "version", "versions"},
    {"own-exception", NULL, NULL},
    {"rank-failure", NULL, NULL, "was_killed"},
    {"rank-waiting", NULL, NULL, "waiters"},
    {"rank-of-pid", NULL, "pid rank"},
    {0},
};

const struct log_rule *log_rule_find(const char *name)
{
    for (const struct log_rule *rule = log_rules; rule->name; rule++)
        if (str_equal(rule->name, name))
            return rule;
    return NULL;
}

const char *log_rule_missing_value(const struct log_rule *rule, const struct clue *clue)
{
    str_list names = str_words(rule->needs, " ");
    VEC_EACH_POINTER(name, names)
        if (!values_get(clue->values, name))
            return name;
    return NULL;
}

static void dispatch(struct analysis *analysis, struct message *message)
{
    const struct row *signature = message->signature;
    if (!message_meets(message, signature))
        return;
    if (row_text(signature, "id"))
        analysis_add_record(analysis, message, signature);
    else if (row_text(signature, "cause"))
        analysis_add(analysis, message, row_text(signature, "cause"));
    /* A clue from another release's snapshot may lack a value. */
    const struct log_rule *rule = log_rule_find(message->rule);
    if (rule && rule->apply && !log_rule_missing_value(rule, message->clue))
        rule->apply(analysis, message);
}

struct analysis log_analyse(const struct log *log, const char *quote_prefix)
{
    struct analysis analysis = analysis_start(log, quote_prefix);
    VEC_EACH(each, analysis.messages) {
        struct message message = analysis_with_values(&analysis, each);
        dispatch(&analysis, &message);
    }
    log_nccl_versions(&analysis);
    log_ranks(&analysis);
    return analysis;
}
