/* What is worth comparing in one target's evidence. */
#pragma once

#include "evidence/evidence.h"

/* The most telling first. */
enum weight {
    WEIGHT_RESULT,
    WEIGHT_LIBRARY,
    WEIGHT_PROCESSOR,
    WEIGHT_DRIVER,
    WEIGHT_GPU,
    WEIGHT_ORIGIN,
    WEIGHT_SETTING,
    WEIGHT_TOOLS,
    WEIGHT_SYSTEM
};

struct trait {
    const char *what, *value;
    const char *build;  /* tells two files of one version apart; may be NULL */
    const char *detail; /* shown, but not compared */
    const char *absent; /* what its lack means; NULL when that is merely unknown */
    enum weight weight;
};
typedef VEC(struct trait) trait_list;

trait_list traits_of(const struct evidence *evidence);
