/* The driver and the GPUs, from /proc, /sys and /dev. */
#pragma once

#include "base/environment.h"
#include "evidence/machine.h"
#include "fs/fs.h"

struct machine host_read(struct fs *fs);

/* As a root names itself, else as the scheduler knows it, else as the kernel does. */
const char *host_name(struct fs *fs, const struct environment *environment);
