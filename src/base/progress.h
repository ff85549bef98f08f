/* One line on standard error for long work. It shows only on a terminal, and not at once. */
#pragma once

#include "base/str.h"

/* `done` runs from 0 to 1; below 0, there is no bar. */
void progress_show(double done, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes the line away, before anything else is printed. */
void progress_clear(void);
void progress_forbid(void);
