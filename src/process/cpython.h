/* The frames of a CPython interpreter in another process, read from its memory. */
#pragma once

#include "process/native.h"

struct python_thread {
    uint64_t id;       /* its pthread_t */
    frame_list frames; /* innermost first */
};

struct python_state {
    VEC(struct python_thread) threads; /* those with frames, the newest first */
    const char *problem;               /* why an interpreter that is there was not read */
};

/* The frames of a thread that is running may be cut short. */
struct python_state cpython_read(struct native *native, pid_t pid);
/* The frames of the thread that has this value in its thread register. */
frame_list cpython_frames(const struct python_state *state, uint64_t thread_pointer);
