/* The processes that cuwhy's own children have started. Nothing else is ever signalled. */
#pragma once

#include <sys/types.h>

#include "base/str.h"

typedef VEC(pid_t) pid_list;

/* The living ones, parents first, without `left_out`. */
pid_list descendants_list(pid_t left_out);
/* Those among them that use no processor time for a moment. */
pid_list descendants_idle(pid_t left_out);
/* How many pages one has had to read from a disk. */
long descendants_pages_read(pid_t pid);
