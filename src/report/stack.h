/* The stack as a picture shows it: five layers, each with its parts and its findings. */
#pragma once

#include "diagnose/diagnose.h"

enum layer_kind {
    LAYER_PROGRAM,
    LAYER_LIBRARIES,
    LAYER_RUNTIME,
    LAYER_DRIVER,
    LAYER_GPU,
    LAYER_COUNT
};

struct part {
    const char *name, *detail;
    enum severity severity;
};

struct layer {
    const char *title;
    const char *when_empty;
    VEC(struct part) parts;
    size_t unnamed;                       /* healthy libraries that are not CUDA's */
    VEC(const struct finding *) findings; /* errors and warnings, the worst first */
};

void stack_lay_out(const struct diagnosis *diagnosis, struct layer layers[LAYER_COUNT]);
