#include "evidence/package.h"

#include "base/str.h"

const char *package_id(const struct package *package)
{
    return package ? str_format("%s:%s", package->manager, package->name) : NULL;
}

const char *package_describe(const struct package *package)
{
    return str_format("%s%s%s, from %s", package->name, package->version ? " " : "",
                      str_or(package->version, ""), package->manager);
}
