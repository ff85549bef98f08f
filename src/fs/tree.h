/* A view whose names are held in memory, and whose contents are fetched on demand: an archive. */
#pragma once

#include "fs/fs.h"

/* Sets `place` to the descriptor and offset of the content; returns 0 or an errno. It is called
 * once per file. */
typedef int tree_fetcher(void *content, struct fs_file *place);

struct tree_file {
    mode_t mode;
    uint64_t size;
    const char *link_target;
    void *content;
};

struct fs *fs_tree(tree_fetcher *fetch);
/* Names are relative to the root, and neither ".." nor a link can escape it. Folders are created as
 * needed. */
void fs_tree_add(struct fs *tree, const char *name, const struct tree_file *file);
/* Adds a hard link. False if `existing` is not found. */
bool fs_tree_link(struct fs *tree, const char *name, const char *existing);
void fs_tree_remove(struct fs *tree, const char *name);
void fs_tree_empty_folder(struct fs *tree, const char *name);
/* The `content` that a file was added with, or NULL. */
void *fs_tree_content(struct fs *tree, const char *path);
