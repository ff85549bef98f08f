/* Reads a log of any size in fixed memory. */
#pragma once

#include "base/error.h"
#include "evidence/log.h"

/* NULL `path` is standard input. */
struct log *log_collect(const char *path, struct error *error);
