/* A quick look at whether a file has to do with CUDA, before the loader is modelled for it. */
#pragma once

#include "base/map.h"
#include "fs/fs.h"

struct cuda_use {
    struct fs *fs;
    str_list folders; /* where its dependencies are followed */
    struct map answers;
};

bool cuda_use_shows(struct cuda_use *use, const char *path);
