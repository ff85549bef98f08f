/* A progress line on standard error. It appears only on a terminal, after a short delay. */
#pragma once

#include "base/str.h"

/* `done` runs from 0 to 1; below 0, there is no bar. */
void progress_show(double done, const char *format, ...) PRINTF_LIKE(2, 3);
/* Erases the line. Call it before printing anything else. */
void progress_clear(void);
void progress_forbid(void);
