#pragma once

#include "base/str.h"

/* As Slurm writes them: "login1,node[001-616,618-999]". */
const char *hostlist(str_list names);
