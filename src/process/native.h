/* The native code of another process: its stacks and its symbols. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "process/frame.h"

struct native;

/* What the process has mapped now, or NULL. It lasts until the next call. */
struct native *native_open(pid_t pid);
/* Of a thread that is held, innermost first. */
frame_list native_frames(struct native *native, pid_t thread);
/* The paths of the objects, the program first. */
str_list native_objects(struct native *native);
/* The address of a symbol that this object defines, or 0. */
uint64_t native_symbol(struct native *native, const char *object, const char *name);
