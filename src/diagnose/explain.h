/* The pipeline from a log to findings. */
#pragma once

#include "diagnose/diagnose.h"

/* NULL `path` is standard input. With `check`, the request's target, or the machine when it
 * has none, adds evidence. */
struct diagnosis *explain(const char *path, const struct diagnosis_request *request,
                          diagnoser *check, struct error *error);
