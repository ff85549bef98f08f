#include "rules/log/analysis.h"

/* The first value of each name counts. */
static value_list find_context(const struct analysis *analysis)
{
    value_list context = {0};
    VEC_EACH(message, analysis->messages) {
        if (!message_has_rule(message, "context"))
            continue;
        VEC_EACH(value, message->clue->values)
            if (!values_get(context, value->name))
                VEC_PUSH(context, *value);
    }
    /* One project that configured does not make up for another that did not. */
    if (values_get(context, "configure_failed"))
        VEC_PUSH(context, (struct named_value){"configured", NULL});
    return context;
}

struct analysis analysis_start(const struct log *log, const char *quote_prefix)
{
    struct analysis analysis = {.quote_prefix = quote_prefix};
    VEC_EACH_POINTER(clue, log->clues) {
        const struct row *signature = table_find("signatures", "name", clue->signature);
        if (signature)
            VEC_PUSH(analysis.messages,
                     (struct message){clue, signature, row_text(signature, "rule"),
                                      analysis.messages.count});
    }
    analysis.context = find_context(&analysis);
    return analysis;
}

struct message analysis_with_values(const struct analysis *analysis, const struct message *message)
{
    struct message copy = *message;
    copy.values = (value_list){0};
    VEC_EACH(value, analysis->context)
        VEC_PUSH(copy.values, *value);
    VEC_EACH(value, message->clue->values)
        VEC_PUSH(copy.values, *value);
    return copy;
}

struct candidate *analysis_add_record(struct analysis *analysis, const struct message *message,
                                      const struct row *record)
{
    struct candidate *candidate = candidate_make(message, record);
    VEC_PUSH(analysis->candidates, candidate);
    return candidate;
}

struct candidate *analysis_add(struct analysis *analysis, const struct message *message,
                               const char *cause)
{
    return analysis_add_record(analysis, message, table_find("causes", "name", cause));
}
