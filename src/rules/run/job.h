/* Ranks that are no job, that share a GPU, or that load different libraries. */
#pragma once

#include "evidence/run.h"

/* "rank 0 used GPU 0 (GPU-1234abcd)" for each; threads are named where they differ. */
void job_describe_gpus(struct finding *finding, traced_list ranks);
