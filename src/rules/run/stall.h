/* Where a job is that has not ended, and whether its ranks wait for each other. */
#pragma once

#include "judge/judge.h"

/* For a command that `cuwhy run` found still running, when no rank has failed. */
void stall_report(struct judge *judge, const struct run *run);
