#include "report/shell.h"

#include "base/path.h"
#include "base/pattern.h"

enum shell shell_named(const char *name)
{
    name = path_name(name);
    return pattern_matches("^((ba|da|k|z)?sh|posix)\\z", name) ? SHELL_POSIX
           : pattern_matches("^t?csh\\z", name)                ? SHELL_CSH
           : str_equal(name, "fish")                           ? SHELL_FISH
                                                               : SHELL_NONE;
}

setting_list shell_settings(const struct diagnosis *diagnosis)
{
    VEC_EACH_POINTER(finding, diagnosis->conclusions.findings)
        if (finding_proven_fix(finding))
            return finding_proven_fix(finding)->settings;
    return (setting_list){0};
}

bool shell_can_take(enum shell shell, setting_list settings)
{
    VEC_EACH(setting, settings)
        if (shell == SHELL_CSH && str_contains(setting->value, "\n"))
            return false;
    return true;
}

static const char *for_fish(const struct setting *setting)
{
    if (!setting->value)
        return str_format("set -e %s", setting->name);
    const char *quoted = str_replace(str_replace(setting->value, "\\", "\\\\"), "'", "\\'");
    return str_format("set -gx %s '%s'", setting->name, quoted);
}

/* Even single quotes leave "!" active, and a backslash means what the user's settings say. */
static const char *for_csh(const struct setting *setting)
{
    if (!setting->value)
        return str_format("unsetenv %s", setting->name);
    str_builder quoted = {0};
    for (const char *at = setting->value; *at; at++)
        str_append_format(&quoted, *at == '\'' || *at == '!' || *at == '\\' ? "'\\%c'" : "%c", *at);
    return str_format("setenv %s '%s'", setting->name, str_finish(&quoted));
}

void report_shell(FILE *out, const struct diagnosis *diagnosis, enum shell shell)
{
    setting_list settings = shell_settings(diagnosis);
    /* The semicolon keeps the commands apart where a shell joins the lines. */
    VEC_EACH(setting, settings)
        fprintf(out, "%s%s\n",
                shell == SHELL_FISH  ? for_fish(setting)
                : shell == SHELL_CSH ? for_csh(setting)
                                     : setting_command(setting),
                shell != SHELL_POSIX || setting != VEC_LAST(settings) ? ";" : "");
}
