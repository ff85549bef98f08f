/* The shell's variables, and the limits on how much it handles. */
#include <string.h>

#include "collect/image/shell.h"

enum { MOST_BYTES = 16 << 20, MOST_SETTINGS = 5000 };

bool shell_count_bytes(struct shell *shell, size_t bytes)
{
    shell->bytes_handled += bytes;
    shell->was_cut |= shell->bytes_handled > MOST_BYTES;
    return !shell->was_cut;
}

const char *shell_variable(const struct shell *shell, const char *name)
{
    if (str_equal(name, "PWD"))
        return shell->environment->working_folder;
    const char *local = environment_get(&(struct environment){.given = shell->locals}, name);
    return str_or(local, environment_get(shell->environment, name));
}

void shell_assign(struct shell *shell, const char *setting, bool exports, enum truth certainty)
{
    const char *name = variable_name(setting);
    if (certainty == MAYBE || str_contains(setting, SHELL_UNKNOWN))
        str_list_add_once(&shell->uncertain, name);
    shell->was_cut |= shell->locals.count == MOST_SETTINGS;
    if (!shell_count_bytes(shell, strlen(setting)))
        return;
    VEC_PUSH(shell->locals, setting);
    if (exports || environment_get(shell->environment, name))
        VEC_PUSH(shell->environment->given, str_replace(setting, SHELL_UNKNOWN, "/unknown"));
}
