#include "rules/log/fixes.h"

#include <string.h>

#include "base/escape.h"
#include "rules/log/template.h"

static const char *for_shell(const char *value)
{
    if (value[0] == '-') /* it would be taken for an option */
        value = str_format("./%s", value);
    return escape_shell(escape_text(value));
}

void fixes_add(struct finding *finding, const struct row *record, value_list values)
{
    static const char arrow[] = " => ";
    str_list fixes = row_list(record, "fix");
    VEC_EACH_POINTER(fix, fixes) {
        const char *mark = strstr(fix, arrow);
        const char *text = template_fill(mark ? str_slice(fix, (size_t)(mark - fix)) : fix, values);
        const char *command =
            mark ? template_fill_quoted(mark + strlen(arrow), values, for_shell) : NULL;
        if (text && (command || !mark))
            finding_add_fix(finding, command, "%s", text);
    }
}
