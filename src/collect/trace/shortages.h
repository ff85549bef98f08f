/* The times that a process ran short of GPU memory, and who held it then. */
#pragma once

#include "collect/trace/records.h"
#include "evidence/evidence.h"

/* What NVML said at one moment. */
struct memory_look {
    long time;
    gpu_list gpus;
};

struct memory_watch {
    const struct environment *environment;
    VEC(struct memory_look) looks;
    long latest_shortage;
};

/* Asks NVML if a process has run short since the last look. The looks grow rarer, since an
 * allocator may run short all day. */
void shortages_watch(struct memory_watch *watch);
/* Gives each shortage on this machine the first look after it, and takes one more if need be. */
void shortages_add_looks(struct memory_watch *watch, record_list records);
