/* The readers of each package manager's records. */
#pragma once

#include "collect/collector.h"
#include "collect/packages/wanted.h"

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

void dpkg_find_owners(struct collector *collector, struct wanted_files *wanted);
void rpm_find_owners(struct collector *collector, struct wanted_files *wanted);
