#include "facts/variables.h"

#include <string.h>

#include "base/pattern.h"
#include "facts/table.h"

enum variable_use variable_use(const char *setting)
{
    const struct row *row = table_match("variables", "pattern", variable_name(setting));
    /* Whatever its name: a password in an address, or a token in an option. */
    if (!row || row_is(row, "use", "never") || !strchr(setting, '=') ||
        pattern_matches("(?i)://[^/\\s]*@|sshpass|=.*(token|secret|password|api_?key)\\w*=",
                        setting))
        return VARIABLE_NEVER;
    return row_is(row, "use", "kept")      ? VARIABLE_KEPT
           : row_is(row, "use", "present") ? VARIABLE_PRESENT
                                           : VARIABLE_COMPARED;
}

str_list variables_to_keep(str_list settings)
{
    str_list kept = {0};
    VEC_EACH_POINTER(setting, settings)
        if (variable_use(setting))
            VEC_PUSH(kept, setting);
    return kept;
}
