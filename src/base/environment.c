#include "base/environment.h"

#include <string.h>

static const char *find(str_list settings, const char *name)
{
    const char *value = NULL;
    VEC_EACH_POINTER(setting, settings)
        if (str_starts(setting, name) && setting[strlen(name)] == '=')
            value = setting + strlen(name) + 1;
    return value;
}

const char *environment_get(const struct environment *environment, const char *name)
{
    return str_or(find(environment->given, name), find(environment->inherited, name));
}

bool environment_was_given(const struct environment *environment, const char *name)
{
    return find(environment->given, name) != NULL;
}

void environment_put(str_list *settings, const char *setting)
{
    size_t length = strcspn(setting, "=") + 1;
    bool is_there = false;
    VEC_EACH(known, *settings)
        if (strncmp(*known, setting, length) == 0) {
            *known = setting;
            is_there = true;
        }
    if (!is_there)
        VEC_PUSH(*settings, setting);
}

struct environment environment_applied(const struct environment *environment)
{
    struct environment applied = {.working_folder = environment->working_folder};
    str_list_add_all(&applied.inherited, environment->inherited);
    VEC_EACH_POINTER(setting, environment->given)
        environment_put(&applied.inherited, setting);
    return applied;
}
