/* The copies that one process of the target loads, and a probe that loads the same. */
#pragma once

#include "fs/fs.h"
#include "verify/rig.h"

struct lineup {
    const struct process_model *process;
    const struct object *driver;
    struct fs *fs; /* it also shows the files in jars and wheels */
    const struct environment *environment;
    long limit_ms;
};

/* The copy of a component that loads, or NULL. */
const struct object *lineup_library(const struct lineup *lineup, const char *component);
/* The same for two lineups that would run the same code for this library. */
const char *lineup_key(const struct lineup *lineup, const struct object *library);

/* Each records a test if it fails; with `records`, also if it succeeds. */
/* Starts a probe and the driver, and lists the GPUs in `gpus` unless that is NULL. */
bool lineup_start(const struct lineup *lineup, struct rig *rig, struct verification *gpus);
/* Takes a context and `pool_size` bytes on the rig's GPU. */
bool lineup_take_gpu(struct rig *rig, size_t pool_size, bool records);
bool lineup_open(const struct lineup *lineup, struct rig *rig, const char *layer,
                 const struct object *library);
