#include "evidence/package.h"

#include "base/arena.h"
#include "base/str.h"

struct package *package_new(const char *manager, const char *name, const char *version)
{
    struct package *package = ARENA_NEW(struct package);
    *package = (struct package){manager, name, version};
    return package;
}

const char *package_id(const struct package *package)
{
    return package ? str_format("%s:%s", package->manager, package->name) : NULL;
}

const char *package_describe(const struct package *package)
{
    return str_format("%s%s%s, from %s", package->name, package->version ? " " : "",
                      str_or(package->version, ""), package->manager);
}
