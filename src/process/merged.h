/* A thread's native and Python frames as one stack, and the user's own line in it. */
#pragma once

#include "process/cpython.h"
#include "process/hold.h"

/* Of a thread that is held, innermost first, without cuwhy's own frames. */
frame_list merged_frames(struct native *native, const struct python_state *python,
                         const struct held_thread *thread);
/* The innermost frame of the user's that has a source line, or NULL. */
const struct frame *merged_own_line(frame_list frames);
/* The innermost frames, as text. The user's own line is always among them. */
str_list merged_texts(frame_list frames);
