/* The files whose owners are looked up in dpkg's or RPM's database. */
#pragma once

#include "base/map.h"
#include "base/str.h"
#include "evidence/package.h"

/* Keys lack a leading "/usr", since records
 * name /lib and /usr/lib alike. */
struct wanted_files {
    struct map by_key; /* to a struct wanted_file */
    str_list stems;    /* hints for which records to read first */
    size_t left;
};

struct wanted_file {
    const struct package *package;
};

const char *wanted_key(const char *path);
/* The entry for a path that a record lists, if it is wanted and still has no package. */
struct wanted_file *wanted_take(struct wanted_files *wanted, const char *path);
