/* A view whose names are held in memory, and whose contents are fetched on demand: an archive. */
#pragma once

#include "fs/fs.h"

/* Sets the descriptor that holds the content, and where in it; returns 0 or an errno. It is asked
 * once a file. */
typedef int tree_fetcher(void *content, struct fs_file *place);

struct tree_file {
    mode_t mode;
    uint64_t size;
    const char *link_target;
    void *content;
};

struct fs *fs_tree(tree_fetcher *fetch);
/* Names are taken from the top, and neither ".." nor a link leads above it. Folders are made as
 * needed. */
void fs_tree_add(struct fs *tree, const char *name, const struct tree_file *file);
/* A second name for a file. False when there is no such file. */
bool fs_tree_link(struct fs *tree, const char *name, const char *existing);
void fs_tree_remove(struct fs *tree, const char *name);
void fs_tree_empty_folder(struct fs *tree, const char *name);
/* What was added with a file, or NULL. */
void *fs_tree_content(struct fs *tree, const char *path);
