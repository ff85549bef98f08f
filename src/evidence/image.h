/* A container image: what its runtime will do when it starts. */
#pragma once

#include "base/str.h"

struct image {
    const char *form;  /* "OCI", "Docker", "SIF" or "sandbox" */
    const char *entry; /* what it runs, as far as that shows */
    size_t layer_count;
    bool is_apptainer; /* whose --nv reads none of NVIDIA's variables */
};
