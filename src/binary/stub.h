#pragma once

#include "binary/elf_file.h"

/* The symptom of loading it, when the library is one of NVIDIA's link-time stubs; else NULL. */
const char *stub_symptom(const struct elf_file *elf, const char *stem);
