/* The processes that cuwhy's own children have started. Nothing else is ever signalled. */
#pragma once

#include <sys/types.h>

#include "base/str.h"

typedef VEC(pid_t) pid_list;

/* The living ones, parents first, without `left_out`. */
pid_list descendants_list(pid_t left_out);
/* In the kernel's ticks. */
long descendants_cpu_time(pid_t pid);
