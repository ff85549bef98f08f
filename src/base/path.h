/* Path text; nothing here looks at a file. */
#pragma once

#include "base/str.h"

/* An absolute `name` stands for itself. */
const char *path_join(const char *folder, const char *name);
const char *path_folder(const char *path);
const char *path_name(const char *path);
/* What follows `folder` and its slash, or NULL when `path` is not below it. */
const char *path_below(const char *path, const char *folder);
/* Whether the name is that of a shared object: NAME.so, or NAME.so.MORE. */
bool path_is_shared_object(const char *path);
/* Drops "." and repeated slashes. ".." stays, since a link may precede it. */
const char *path_tidy(const char *absolute);
/* Its names from the top, with "." and ".." worked out by the text alone. */
str_list path_steps(const char *path);
/* Whether it is below one of the folders. */
bool path_is_within(const char *path, str_list folders);
/* Whether it is among the distribution's own libraries. */
bool path_is_system_library(const char *path);
