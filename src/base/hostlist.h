#pragma once

#include "base/str.h"

/* Compresses host names into Slurm's notation: "login1,node[001-616,618-999]". */
const char *hostlist(str_list names);
