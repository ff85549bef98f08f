/* Fixes for libraries that are not found: load a copy from the disk, or install one. */
#pragma once

#include "judge/judge.h"

/* `shared_release` is the CUDA major that has all of the group's sonames, or NULL. */
void missing_advise(const struct judge *judge, struct finding *finding, object_list group,
                    const char *shared_release);
