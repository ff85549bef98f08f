/* Where a file came from. */
#pragma once

#include <stdbool.h>

struct package {
    const char *manager; /* "dpkg", "rpm", "pip", "conda", "spack", "maven", or a layout's name */
    const char *name, *version;
    bool is_held; /* apt will not change it unasked */
};

struct package *package_new(const char *manager, const char *name, const char *version);
/* "conda:libcublas"; NULL for NULL. */
const char *package_id(const struct package *package);
/* "libcublas 12.9.1.4, from conda" */
const char *package_describe(const struct package *package);
