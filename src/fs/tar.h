/* Tar archives, plain or packed with gzip or zstd. A plain one in a file is read in place; from any
 * other, the members that are worth it go to the spool. */
#pragma once

#include "fs/fs.h"

enum { TAR_MOST_MEMBERS = 2000000 };

struct tar_member {
    const char *name, *link_target;
    uint64_t size, start;
    mode_t mode;
    int descriptor; /* that holds its content; -1 when that was not kept */
    bool is_hard_link;
    struct tar *holder;
    struct tar *inner; /* for an archive in a stream, which cannot be read again */
};

struct tar {
    VEC(struct tar_member *) members;
    const char *problem; /* why it could not be read to its end */
    bool lacked_room;
    const char *label; /* for its user */
};

/* Whether to keep a member, by its name, its size and its first bytes. */
typedef bool tar_filter(const char *name, uint64_t size, struct bytes head);

/* A file that is not a regular one is read from where it stands. With `opens_inner`, the archives
 * inside a stream are read as they pass. */
struct tar *tar_read(const struct fs_file *file, tar_filter *keeps, bool opens_inner);
bool tar_has_magic(struct bytes head);
/* A tree_fetcher, for a struct tar_member. */
int tar_fetch(void *member, struct fs_file *place);
