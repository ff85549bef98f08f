/* A proven fix, as input for a shell. */
#pragma once

#include <stdio.h>

#include "diagnose/diagnose.h"

enum shell { SHELL_NONE, SHELL_POSIX, SHELL_FISH, SHELL_CSH };

/* Also by a path, as in $SHELL. */
enum shell shell_named(const char *name);
/* The settings of the proven fix; none when there is no such fix. */
setting_list shell_settings(const struct diagnosis *diagnosis);
/* csh's eval turns a line break into a space. */
bool shell_can_take(enum shell shell, setting_list settings);
void report_shell(FILE *out, const struct diagnosis *diagnosis, enum shell shell);
