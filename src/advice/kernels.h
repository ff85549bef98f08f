/* Fixes for GPU code that does not fit the GPU. */
#pragma once

#include "judge/judge.h"

/* For a file that is not one of NVIDIA's libraries. */
void kernels_advise_rebuild(struct finding *finding, const struct object *object,
                            gpu_pointers gpus);
/* For NVIDIA's libraries that have dropped the GPU. */
void kernels_advise_older(struct finding *finding, object_list libraries, int sm);
