/* The folder of links: the only thing that a fix ever writes. */
#pragma once

#include "fix/change.h"
#include "fs/fs.h"

/* The path without links of a folder that may not exist yet; NULL when a file is in the way. */
const char *links_resolve_folder(const char *path);
/* Whether the name is free there, or already is this link. */
bool links_can_make(const char *folder, struct link link);
/* The file system as it will be once the links are written. */
struct fs *links_overlay(struct fs *fs, const char *folder, link_list links);
/* Never overwrites a file. */
bool links_write(const char *folder, link_list links, struct error *error);
