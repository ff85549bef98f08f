/* A view whose names are held in memory, and whose contents are fetched on demand: an archive. */
#pragma once

#include "fs/fs.h"

/* Gives a descriptor that holds the content; returns 0 or an errno. It is asked once a file. */
typedef int tree_fetcher(void *content, int *descriptor);

struct tree_file {
    mode_t mode;
    uint64_t size;
    const char *link_target;
    void *content;
};

struct fs *fs_tree(tree_fetcher *fetch);
/* `name` is taken from the top, and ".." never leads above it. Its folders are made as needed. */
void fs_tree_add(struct fs *tree, const char *name, const struct tree_file *file);
