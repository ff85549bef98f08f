/* What a kind of view implements. Calls return 0 or an errno, and get paths with no link
 * before the last name. */
#pragma once

#include "fs/fs.h"

/* `name` lasts only for the call. `type` is a DT_ value of dirent.h, and may be DT_UNKNOWN. */
typedef void fs_visitor(const char *name, unsigned char type, void *context);

struct fs_backend {
    int (*lstat)(struct fs *fs, const char *path, struct stat *status);
    int (*read_link)(struct fs *fs, const char *path, const char **target);
    int (*list)(struct fs *fs, const char *path, fs_visitor *visit, void *context);
    int (*open)(struct fs *fs, const char *path, struct fs_file *file); /* all but its status */
};

struct fs {
    const struct fs_backend *backend;
    bool is_host; /* the kernel follows its links, so any path will do */
    bool has_met_damage;
};

/* A visitor that adds each name to a str_list. */
fs_visitor fs_collect_name;
