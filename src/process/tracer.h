/* Puts the audit module where a command can load it, and makes a folder for its records. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct tracer {
    const char *folder, *records;
    const char *module; /* NULL if it could not be put anywhere loadable */
    bool keeps_module;  /* until what the command has left running has ended */
    pid_t owner;
};

/* `may_be_multi_node` is for a command that can start processes on other machines. */
bool tracer_prepare(struct tracer *tracer, bool may_be_multi_node, struct error *error);
/* The user's settings, with those that load the module. */
str_list tracer_settings(const struct tracer *tracer, str_list settings);
/* Takes a `struct tracer`. */
void tracer_remove(void *context);
