/* What the numerical tests showed. */
#pragma once

#include "evidence/finding.h"

enum trial_end {
    TRIAL_COMPLETED, /* it gave numbers, right or wrong */
    TRIAL_FAILED,    /* a call returned an error */
    TRIAL_CRASHED,
    TRIAL_HUNG,
    TRIAL_SKIPPED, /* this library or GPU does not have it */
    TRIAL_BUSY     /* another process has the GPU, or its memory */
};

enum { ALL_GPUS = -1 };

/* One test on one GPU. */
struct trial {
    const char *name;
    const char *layer;   /* "driver", "memory", "kernels", or a library's component */
    const char *library; /* the path of the copy that was tested */
    int gpu;
    enum trial_end end;
    const char *call; /* the one that failed, else the one under test */
    int status;
    const char *problem;          /* why it did not complete */
    const char *wrong, *unsteady; /* how its numbers were wrong; how they differed between runs */
    const char *error, *allowed;  /* numbers, for the value nearest to its bound or furthest past */
    bool is_rare, uses_tensor_cores;
    unsigned long digest; /* of its output; not saved */
};
typedef VEC(struct trial *) trial_list;

struct tested_gpu {
    int number, sm;
    const char *name;
};

struct soak_rate {
    int gpu;
    const char *type;
    unsigned long products, gigaflops;
    int side, depth;
};

struct verification {
    unsigned long seed;
    const char *no_gpu; /* why none could be tested */
    VEC(struct tested_gpu) gpus;
    trial_list trials;
    VEC(struct soak_rate) rates;
    unsigned long soak_ms;
};

/* The driver, the memory and cuwhy's own kernels: no library has a part in them. */
bool trial_is_own(const struct trial *trial);
bool trial_is_bad(const struct trial *trial);
bool trial_has_passed(const struct trial *trial);
/* "passed", "wrong", "unrepeatable", "failed", "crashed", "hung", "skipped" or "busy". */
const char *trial_result(const struct trial *trial);
const struct tested_gpu *verification_gpu(const struct verification *verification, int number);
/* Nothing was tested, or a GPU was busy. */
bool verification_is_incomplete(const struct verification *verification);
