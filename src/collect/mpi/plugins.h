/* What an MPI stack adds to a process: its plugins and its settings. */
#pragma once

#include "loader/loader.h"

/* Opens the plugins of one loaded library, if it has any that matter, and lists them. */
void mpi_open_plugins(const struct loader_setup *setup, struct loader *loader, struct object *host,
                      object_list *plugins);
void mpi_read_settings(const struct loader_setup *setup, struct process_model *process);
