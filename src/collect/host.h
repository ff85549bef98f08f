/* The driver and the GPUs, from /proc, /sys and /dev. */
#pragma once

#include "base/environment.h"
#include "evidence/machine.h"
#include "fs/fs.h"

struct machine host_read(struct fs *fs);

/* A machine described by the user. `driver` may be NULL, and `gpus` empty. */
bool host_from_options(const char *driver, str_list gpus, struct machine *machine,
                       struct error *error);
/* Takes what the user did not describe from a machine in a snapshot. */
void host_fill_in(struct machine *given, const struct machine *saved);
/* As a root names itself, else as the scheduler knows it, else as the kernel does. */
const char *host_name(struct fs *fs, const struct environment *environment);
