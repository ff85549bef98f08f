/* A temporary file for what is unpacked from a container image. It has no name, so nothing is left
 * behind however cuwhy ends. */
#pragma once

#include "fs/fs.h"

/* Reserves `size` bytes, and sets `place` to them. This and spool_write return 0 or an errno. */
int spool_reserve(uint64_t size, struct fs_file *place);
int spool_write(const struct fs_file *place, uint64_t offset, struct bytes piece);
/* A message for such an errno. */
const char *spool_describe(int code);
