/* The toolkits and host compilers of a system. */
#pragma once

#include "collect/collector.h"

/* `python` is the active environment, or NULL. */
void toolchain_collect(struct collector *collector, const struct python_environment *python);

/* compilers.c. Compilers are run only on this machine itself; under --root their versions come from
 * file names. */
void compilers_collect(struct collector *collector, struct toolchain *toolchain);
