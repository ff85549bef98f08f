/* Reads the memory of another process. It takes the same permission as ptrace. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

/* The bytes, in `buffer`; empty unless all could be read. */
struct bytes peek_bytes(pid_t pid, uint64_t address, void *buffer, size_t size);
/* A number of up to 8 bytes, or 0. */
uint64_t peek_number(pid_t pid, uint64_t address, size_t width);
