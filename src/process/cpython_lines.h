/* CPython's tables from bytecode to source lines. */
#pragma once

#include "base/bytes.h"

/* The line of the instruction at this offset in bytes, for Python 3.`minor`; 0 if it has none. */
unsigned cpython_line(unsigned minor, struct bytes table, int64_t first_line, int64_t offset);
