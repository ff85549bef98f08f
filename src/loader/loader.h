/* A model of ld.so: one start-up, then dlopen requests in order. It fills a process image. */
#pragma once

#include "binary/elf_file.h"
#include "evidence/evidence.h"

struct loader;

/* Programs such as PyTorch and JavaCPP open libraries by path before the loader would search. */
struct preloading {
    str_list first_folders;  /* they beat the loader's own search */
    const char *first_names; /* a pattern that limits those; NULL for none */
    str_list last_folders;   /* tried when it fails */
    /* Asked after that; it gives a path or NULL. */
    const char *(*find_last)(void *context, const char *name);
    void *context;
};

struct observation {
    const char *path; /* NULL: it was not found */
    enum via via;
};

struct loader_setup {
    struct fs *fs;
    const struct environment *environment;
    /* To judge for another machine, whose driver libraries count as present. Says whether a file
     * is this machine's own copy of one, which is passed over. */
    bool (*is_local_driver)(struct fs *fs, struct elf_file *elf, const char *path, enum via via);
    const char *driver_folder; /* whose libraries a container runtime puts before that machine's */
                               /* Says whether a name counts as present without a search. */
    bool (*is_promised)(const void *context, const char *name);
    const void *context;
    struct preloading preloading; /* at the start */
    /* To replay a real run, which outranks the model: what came of a name there, or NULL. */
    const struct observation *(*observe)(const void *context, const char *name);
    bool has_bound; /* that run went well, so only the MPI stack, which hides failures, is bound
                       again */
};

struct dlopen_request {
    str_list names; /* tried in turn */
    enum severity if_absent;
    const char *absent_symptom;
    bool global, binds_now;
};

/* Starts a program, or opens a library from a plain program. With no `target`, it starts that plain
 * program alone. */
struct loader *loader_start(const struct loader_setup *setup, struct elf_file *target,
                            const char *path, struct process_model *image);

/* `caller` may be NULL. Returns NULL when nothing was found and that is of no consequence. */
struct object *loader_dlopen(struct loader *loader, struct object *caller,
                             const struct dlopen_request *request);

/* It holds for the requests that follow. */
void loader_set_preloading(struct loader *loader, struct preloading preloading);
struct process_model *loader_process(const struct loader *loader);
/* NULL for an object that did not load. */
struct elf_file *loader_file(const struct loader *loader, const struct object *object);
/* The folders that ldconfig would put in the cache. */
str_list loader_configured_folders(const struct loader *loader);

enum { LOADER_MOST_OBJECTS = 20000, LOADER_MOST_SEARCHED = 1000000 };
/* Whether it stopped loading at one of those limits. */
bool loader_hit_limit(const struct loader *loader);
