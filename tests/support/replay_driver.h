/* What replay_driver.c offers to its kernels, beside the driver's own functions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void kernel_function(void **parameters);

/* The next wait gives this status, and so does every call after that. */
void gpu_fault(int status);
/* While this is set, the stream does not end. */
void gpu_wait(int waits);
/* The same for one stream alone; NULL for none. */
void gpu_occupy(const void *stream);
/* It is printed at the next synchronization. */
void gpu_print(const char *text);
/* These stand for what NVIDIA's libraries do through the driver's private tables. */
int gpu_allocate_unseen(void **pointer, size_t size);
int gpu_load_unseen(char **module, const char *code);
