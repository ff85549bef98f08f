/* Files that are compiled in by cmake/embed.cmake. A zero byte follows each, and a NULL name ends a
 * list. */
#pragma once

#include "base/bytes.h"

struct embedded_file {
    const char *name;
    const unsigned char *start, *end;
};
#define EMBEDDED_BYTES(file) ((struct bytes){(file)->start, (size_t)((file)->end - (file)->start)})
