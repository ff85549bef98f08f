#pragma once

#include "binary/elf_file.h"

/* What a library's own code or text says, by the rows of the table `getters`; NULL when it says
 * nothing. `gives` is "version" or "cuda". */
const char *getter_read(const struct elf_file *elf, const char *stem, const char *gives);
