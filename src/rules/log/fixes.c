#include "rules/log/fixes.h"

#include <string.h>

#include "rules/log/template.h"

void fixes_add(struct finding *finding, const struct row *record, value_list values)
{
    static const char arrow[] = " => ";
    str_list fixes = row_list(record, "fix");
    VEC_EACH_POINTER(fix, fixes) {
        const char *mark = strstr(fix, arrow);
        const char *text = template_fill(mark ? str_slice(fix, (size_t)(mark - fix)) : fix, values);
        const char *command = mark ? template_fill_command(mark + strlen(arrow), values) : NULL;
        if (text && (command || !mark))
            finding_add_fix(finding, command, "%s", text);
    }
}
