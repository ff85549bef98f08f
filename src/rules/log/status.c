/* Status codes and Xids, by name, message or number. */
#include "base/pattern.h"
#include "facts/statuses.h"
#include "rules/log/case.h"

/* Numbers changed with CUDA 10.1, so a name or a message on the same line outranks one. */
static bool line_names_a_status(const struct log_case *the_case, const struct clue *numbered)
{
    VEC_EACH_POINTER(clue, the_case->log->clues)
        if (clue->line == numbered->line && clue_has_rule(clue, "status") &&
            status_by_name(values_get(clue->values, "name")))
            return true;
    return false;
}

static const struct row *status_of(const struct log_case *the_case, const struct lead *lead)
{
    const char *api = str_lower(lead_get(lead, "api"));
    if (lead_get(lead, "name"))
        return status_by_name(lead_get(lead, "name"));
    if (lead_get(lead, "message"))
        return status_by_message("nvml", lead_get(lead, "message"));
    if (line_names_a_status(the_case, lead->clue))
        return NULL;
    return status_by_code(str_equal(api, "cu") ? "cuda" : api, str_number(lead_get(lead, "code")));
}

void log_status(struct log_case *the_case, struct lead *lead)
{
    const struct row *status = status_of(the_case, lead);
    lead_set(lead, "status", row_text(status, "name"));
    lead_set(lead, "message", row_text(status, "message"));
    lead_set(lead, "code", NULL);
    TABLE_EACH(cause, "causes")
        if (pattern_matches(row_text(cause, "status"), row_text(status, "name")) &&
            record_applies(cause, lead)) {
            suspect_from_record(the_case, lead, cause);
            return;
        }
}

void log_xid(struct log_case *the_case, struct lead *lead)
{
    TABLE_EACH(cause, "causes") {
        str_list codes = str_words(row_text(cause, "xid"), " ");
        if (str_list_has(codes, lead_get(lead, "code")) || str_list_has(codes, "any")) {
            suspect_from_record(the_case, lead, cause);
            return;
        }
    }
}
