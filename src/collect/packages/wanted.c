#include "collect/packages/wanted.h"

const char *wanted_key(const char *path)
{
    return str_starts(path, "/usr/") ? path + sizeof "/usr" - 1 : path;
}

struct wanted_file *wanted_take(struct wanted_files *wanted, const char *path)
{
    struct wanted_file *file = map_get(&wanted->by_key, wanted_key(path));
    if (!file || file->package)
        return NULL;
    wanted->left--;
    return file;
}
