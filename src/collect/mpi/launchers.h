#pragma once

#include "collect/collector.h"

/* The launcher that a shell would run, and those that belong to the target's MPI. */
void mpi_find_launchers(struct collector *collector);
