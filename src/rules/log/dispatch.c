#include "rules/log/dispatch.h"

#include "rules/log/api.h"
#include "rules/log/libraries.h"
#include "rules/log/links.h"
#include "rules/log/python.h"
#include "rules/log/ranks.h"
#include "rules/log/sanitizer.h"
#include "rules/log/setting.h"
#include "rules/log/status.h"
#include "rules/log/symbols.h"
#include "rules/log/targets.h"
#include "rules/log/toolkit.h"
#include "rules/log/unknown.h"

static const struct log_rule *const families[] = {
    log_api_rules,    log_library_rules, log_link_rules,    log_python_rules,
    log_rank_rules,   log_setting_rules, log_status_rules,  log_symbol_rules,
    log_target_rules, log_toolkit_rules, log_unknown_rules, log_sanitizer_rules,
};

str_list log_rule_values(void)
{
    str_list names = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct log_rule *rule = families[i]; rule->name; rule++)
            str_list_add_all(&names, str_words(rule->gives, " "));
    return names;
}

const struct log_rule *log_rule_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct log_rule *rule = families[i]; rule->name; rule++)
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

struct analysis log_analyse(const struct log *log, const struct machine *machine,
                            const char *quote_prefix)
{
    struct analysis analysis = analysis_start(log, log_setting(log, machine), quote_prefix);
    VEC_EACH(each, analysis.messages) {
        struct message message = analysis_with_values(&analysis, each);
        dispatch(&analysis, &message);
    }
    log_api(&analysis);
    log_nccl_versions(&analysis);
    log_sanitizer(&analysis);
    log_ranks(&analysis);
    return analysis;
}
