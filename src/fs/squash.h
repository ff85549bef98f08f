/* A SquashFS, as in Apptainer's images. A file is unpacked into the spool when it is first opened.
 */
#pragma once

#include "fs/fs.h"

/* `file` must stay open. */
struct fs *squash_open(const struct fs_file *file, uint64_t offset, struct error *error);
