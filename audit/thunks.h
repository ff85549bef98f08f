/* Shared by thunks.S and calls.c. */
#pragma once

#define THUNK_COUNT 4096
#define THUNK_SIZE 16
