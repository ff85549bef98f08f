/* A machine that the user describes, in place of this one. */
#pragma once

#include "base/error.h"
#include "evidence/machine.h"

/* `driver` may be NULL, and `gpus` empty. */
bool given_machine_read(const char *driver, str_list gpus, struct machine *machine,
                        struct error *error);
/* Takes what the user did not describe from a machine in a snapshot. */
void given_machine_fill_in(struct machine *given, const struct machine *saved);
