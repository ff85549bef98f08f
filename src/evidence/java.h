/* A class path, and the build that declares it. Its native libraries are in the processes. */
#pragma once

#include "base/str.h"

struct artifact {
    const char *group, *name, *version; /* any may be NULL when only a file name tells */
    const char *classifier;
    const char *path;  /* the jar that holds it; NULL when it is declared but not available */
    const char *scope; /* for a declared one */
    bool is_declared;
    str_list chain; /* the dependencies that brought it in, from the project's own down */
};
typedef VEC(struct artifact) artifact_list;

struct damaged_jar {
    const char *path, *problem;
};

struct class_path {
    enum { JAVA_JARS, JAVA_POM, JAVA_CACHE } source;
    const char *platform; /* as JavaCPP names it: "linux-x86_64" */
    size_t jar_count;
    artifact_list artifacts;
    VEC(struct damaged_jar) damaged;
    bool is_partial; /* some dependencies could not be read, so an absence proves nothing */

    const char *pom;        /* the project's, where it is known */
    artifact_list declared; /* what that POM resolves to, in every scope */
    const char *packed_pom; /* another POM that the jar itself holds, and was built from */
    artifact_list packed_declared;
    str_list cached_jars; /* the folders of the JavaCPP cache */
};
typedef VEC(struct class_path *) class_path_list;

/* "org.bytedeco:cuda:11.6-8.3-1.5.7:linux-x86_64", as Gradle writes it. */
const char *artifact_describe(const struct artifact *artifact);
/* A jar of org.bytedeco:cuda that shows which version is in use, or NULL. */
const struct artifact *class_path_preset(const struct class_path *class_path);
/* Whether its scope puts it on the class path of a running program. */
bool artifact_runs(const struct artifact *artifact);
/* The first with this name and classifier (NULL for the plain jar); `version` may be NULL. */
const struct artifact *artifact_find(artifact_list artifacts, const char *name,
                                     const char *classifier, const char *version);
