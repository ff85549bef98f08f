/* The processes that cuwhy's own children have started. Nothing else is ever signalled. */
#pragma once

#include <sys/types.h>

#include "base/str.h"

typedef VEC(pid_t) pid_list;

/* The live descendants, parents first, without `left_out`. */
pid_list descendants_list(pid_t left_out);
bool descendants_is_alive(pid_t pid);
/* By a signal, not by a debugger. */
bool descendants_is_stopped(pid_t pid);
/* In the process group that `pid` leads. */
bool descendants_has_stopped_child(pid_t pid);
/* The same of another process, only to be looked at. */
pid_list descendants_of(pid_t top, pid_t left_out);
/* 0 for a process that is gone. */
pid_t descendants_parent(pid_t pid);
/* The processor time of all its threads, in ticks. */
long descendants_cpu_time(pid_t pid);
/* The descendants that use no processor time during a short sample. */
pid_list descendants_idle(pid_t left_out);
/* A process's count of major page faults. */
long descendants_pages_read(pid_t pid);
