#include "collect/machine/places.h"

#include <string.h>

#include "base/path.h"
#include "base/pattern.h"

str_list places_expand(const struct loader_setup *setup, const char *pattern)
{
    const char *variable = pattern_capture("^\\$(\\w+)", pattern);
    if (!variable)
        return fs_glob(setup->fs, pattern);
    const char *value = environment_get(setup->environment, variable);
    if (!str_starts(value, "/") || !fs_exists(setup->fs, value))
        return (str_list){0};
    return fs_glob_in(setup->fs, path_tidy(value), pattern + 1 + strlen(variable));
}
