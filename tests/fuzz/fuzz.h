/* What the fuzz targets share. */
#pragma once

#include "diagnose/diagnose.h"

struct fuzz_target {
    const char *name;
    void (*read)(struct bytes input);
};
/* A NULL name ends it. */
extern const struct fuzz_target fuzz_targets[];

/* Takes away the files of the last input. */
void files_reset(void);
/* A path on this machine that holds `content` until the next reset. */
const char *files_hold(struct bytes content);
/* A view with one file. */
struct fs *files_one(const char *path, struct bytes content);
/* A view of a bundle: a first line, then for each file a line "==> PATH" and its content. A content
 * of "-> TARGET" makes a link. */
struct fs *files_bundle(struct bytes bundle, const char **first_line);
/* The same in a folder of this machine. Only plain names are written. */
const char *files_folder(struct bytes bundle);
/* A library whose function "f" and whose section .nv_fatbin are both `content`. */
struct bytes files_library(struct bytes content, uint16_t machine);
