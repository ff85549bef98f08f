/* The subfolders that glibc searches for this processor. */
#pragma once

#include "loader/system.h"

/* Whether the row of the table `machines` is the processor that cuwhy runs on. */
bool hwcaps_is_native(const struct row *processor);

/* Sets the platform, the hwcaps and the subfolders. Loaders know glibc-hwcaps from 2.33 on, and
 * tell processor models apart from 2.26 on. A foreign processor is taken to be the plainest. */
void hwcaps_choose(struct loader_system *system, bool knows_glibc_hwcaps, bool knows_models);
