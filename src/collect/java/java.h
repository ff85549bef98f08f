/* Jars, class paths, the JavaCPP cache and Maven projects. */
#pragma once

#include "collect/collector.h"

enum { JAVA_DEEPEST_NESTING = 4 };

/* `entries` are jars, folders of classes, or wildcards as `java -cp` takes them. `pom` is the
 * project that declares them, and may be NULL. False when none of them can be read. */
bool java_collect_class_path(struct collector *collector, str_list entries, const char *pom,
                             struct error *error);
bool java_collect_pom(struct collector *collector, const char *path, struct error *error);
bool java_is_pom(struct fs *fs, const char *path);
bool java_is_cache(struct fs *fs, const char *folder);
void java_collect_cache(struct collector *collector, const char *folder);
