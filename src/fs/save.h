#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Writes a file whole or not at all, and leaves nothing else behind. */
bool fs_save(const char *path, const char *text, struct error *error);
/* `syncs` waits for the disk. */
bool fs_save_bytes(const char *path, struct bytes content, bool syncs, struct error *error);
/* Makes a folder and those above it. */
bool fs_make_folder(const char *path, struct error *error);
