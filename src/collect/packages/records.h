/* The readers of each package manager's records. */
#pragma once

#include "collect/collector.h"

/* A library as one wheel's RECORD lists it. */
struct pip_claim {
    const struct package *package;
    const char *path, *hash; /* the path is absolute */
    uint64_t size;
    bool by_conda;
    const struct pip_claim *earlier; /* another wheel's claim to the same path */
};

struct pip_site {
    VEC(struct package *) packages;
    VEC(struct pip_claim *) claims;
    struct map by_path; /* the last claim */
};

const struct pip_site *pip_read(struct collector *collector, const char *site);
/* Of the wheels that list a path, the one whose file is there, else the last. */
const struct pip_claim *pip_owner(struct collector *collector, const char *site, const char *path);
/* "nvidia-cublas-cu12" for "nvidia_cublas_cu12". */
const char *pip_normal_name(const char *name);

const struct package *conda_owner(struct collector *collector, const char *prefix,
                                  const char *path);

/* The files that the system's database is asked about. Keys lack a leading "/usr", since records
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

void dpkg_find_owners(struct collector *collector, struct wanted_files *wanted);
void rpm_find_owners(struct collector *collector, struct wanted_files *wanted);
