#pragma once

#include "binary/elf_file.h"
#include "evidence/object.h"

/* Identifies a library's component and version. `real_path` has its links resolved; only its file
 * name is used. */
struct identity identify_library(struct elf_file *elf, const char *real_path);
/* Identifies a library that did not load, by its name alone. */
struct identity identify_name(const char *name);
