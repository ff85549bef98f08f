/* The rungs of the ladder. Each runs its tests on a rig whose library is open. */
#pragma once

#include "verify/product.h"

/* A rare fault shows in this many runs of a small product. */
enum { MANY_RUNS = 2048 };

void suite_memory(struct rig *rig);
void suite_kernels(struct rig *rig);
void suite_cublas(struct rig *rig);
/* Repeats some tests of suite_cublas, and compares their bits with those of the earlier process.
 */
void suite_cublas_again(struct rig *rig);
void suite_cublaslt(struct rig *rig);
void suite_cusolver(struct rig *rig);
void suite_cufft(struct rig *rig);
void suite_cusparse(struct rig *rig);
void suite_cudnn(struct rig *rig);
void suite_nvrtc(struct rig *rig);
/* Over all the GPUs that were usable. */
void suite_nccl(struct rig *rig);

/* Within a test: sets `kernels`. */
void kernels_load(struct rig *rig);
long kernels_function(struct rig *rig, long module, const char *name);
/* Every parameter is a word. */
void kernels_launch(struct rig *rig, long function, long blocks, long threads,
                    const long *parameters, size_t count);
/* For a kernel with the parameters of multiply_fp32. */
multiplier kernels_multiply;

/* Within a test: sets `handle` and `version`. */
void cublas_start(struct rig *rig);
multiplier cublas_multiply;
