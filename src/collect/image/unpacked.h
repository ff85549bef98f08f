/* An image's files and settings, shared by the parts of its collector. */
#pragma once

#include "collect/collector.h"

struct unpacked {
    struct image *image;
    struct fs *fs;
    str_list settings; /* NAME=VALUE */
    str_list command;  /* the entry point, then its arguments */
    const char *working_folder;
};

/* layers.c: Docker's and OCI's forms, as a folder or an archive. */
bool layers_unpack(struct collector *collector, const char *path, struct unpacked *unpacked,
                   struct error *error);
/* "layer 3, from RUN ...", or NULL. */
const char *layers_origin(const struct unpacked *unpacked, const char *real_path);

/* apptainer.c */
bool apptainer_is(struct fs *fs, const char *path);
bool apptainer_unpack(struct collector *collector, const char *path, struct unpacked *unpacked,
                      struct error *error);

/* entry.c: sees through wrappers and shell scripts, and changes the environment as they would.
 * Gives the program that runs in the end, then its arguments; none when that does not show. */
str_list entry_follow(struct collector *collector, struct image *image, str_list command);
