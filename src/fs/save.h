#pragma once

#include "base/error.h"

/* Writes a file whole or not at all, and leaves nothing else behind. */
bool fs_save(const char *path, const char *text, struct error *error);
/* Makes a folder and those above it. */
bool fs_make_folder(const char *path, struct error *error);
