/* A container image: what its runtime will do when it starts. */
#pragma once

#include "base/str.h"

struct image {
    const char *form;          /* "OCI", "Docker", "SIF" or "sandbox" */
    const char *entry;         /* what it runs, as far as that shows */
    const char *entry_problem; /* why its command cannot start */
    const char *path_setter;   /* a script that sets LD_LIBRARY_PATH anew, so that ENV cannot */
    bool is_path_in_doubt;
    size_t layer_count;
    bool is_apptainer; /* whose --nv reads none of NVIDIA's variables */
};
