#include "facts/statuses.h"

#include <string.h>
#include <strings.h>

#include "base/pattern.h"

const struct row *status_by_code(const char *api, int code)
{
    TABLE_EACH(row, "statuses")
        if (row_number(row, "code") == code && strcasecmp(row_text(row, "api"), api) == 0)
            return row;
    TABLE_EACH(row, "status-aliases")
        if (code && row_number(row, "code") == code && strcasecmp(row_text(row, "api"), api) == 0)
            return table_find("statuses", "name", row_text(row, "name"));
    return NULL;
}

const struct row *status_by_name(const char *name)
{
    const struct row *row = table_find("statuses", "name", name);
    return row ? status_by_code(row_text(row, "api"), row_number(row, "code")) : NULL;
}

static const struct row *longest_message(const char *table, const char *api, const char *text)
{
    const struct row *best = NULL;
    TABLE_EACH(row, table) {
        const char *message = row_text(row, "message");
        if (message && row_is(row, "api", api) &&
            strncasecmp(text, message, strlen(message)) == 0 &&
            (!best || strlen(message) > strlen(row_text(best, "message"))))
            best = row;
    }
    return best;
}

const struct row *status_by_message(const char *api, const char *text)
{
    const struct row *row = longest_message("status-aliases", api, text);
    if (!row)
        row = longest_message("statuses", api, text);
    return status_by_name(row_text(row, "name"));
}

bool status_has_own_cause(const struct row *status)
{
    return !row_is(table_match("causes", "status", row_text(status, "name")), "name",
                   "other-status");
}

const struct row *status_of_call(const char *call, int code)
{
    /* The functions of each library start with its name. The driver's do not, and share the
     * runtime's numbers. */
    TABLE_EACH(row, "statuses")
        if (str_starts(call, row_text(row, "api")))
            return status_by_code(row_text(row, "api"), code);
    return status_by_code("cuda", code);
}

const struct row *status_cause(const struct row *status)
{
    TABLE_EACH(cause, "causes")
        if (pattern_matches(row_text(cause, "status"), row_text(status, "name")) &&
            !row_text(cause, "needs") && !row_text(cause, "line"))
            return cause;
    return NULL;
}

bool status_blames_the_stack(const struct row *status)
{
    const struct row *cause = status_cause(status);
    return cause && !row_is(cause, "severity", "note");
}
