/* The loader's own state, shared by its parts. */
#pragma once

#include "base/map.h"
#include "loader/cache.h"
#include "loader/loader.h"

struct loaded;
typedef VEC(struct loaded *) loaded_list;

struct loaded {
    struct object *object;
    struct elf_file *elf;
    const char *origin;
    struct loaded *parent; /* whose RPATH it inherits; none for what dlopen names */
    str_list rpath, runpath;
    loaded_list needs;
    bool was_searched_for, expanded, bound;
};

struct loader {
    struct loader_setup setup;
    struct process_model *process;
    struct loader_system system;
    struct loader_cache cache;
    str_list library_path;
    struct loaded *program;     /* NULL when the target is a library */
    struct loaded *interpreter; /* in `all` only once something names it */
    loaded_list all, global_scope;
    struct map by_name; /* every name under which an object is loaded */
    size_t folders_searched;
    bool hit_limit;
};

/* link_map.c */
struct loaded *loader_find(const struct loader *loader, const struct object *object);

/* tokens.c */
const char *loader_absolute(const struct loader *loader, const char *path);
/* Replaces $ORIGIN, $LIB and $PLATFORM; NULL when the loader would drop the text. */
const char *loader_expand(const struct loader *loader, const struct loaded *owner,
                          const char *text);
str_list loader_split_run_path(const struct loader *loader, const struct loaded *owner,
                               const char *text);
str_list loader_split_library_path(const struct loader *loader);
str_list loader_preloads(const struct loader *loader);

/* search.c */
struct search_result {
    struct object found; /* its state, path, via, problem, copies and steps are set */
    struct elf_file *elf;
    const char *path_as_opened;
};
struct search_result loader_search(struct loader *loader, const struct loaded *requester,
                                   const char *name, bool is_preload);
/* Records the files that `requester` would have found if `winner` had not been loaded already. */
void loader_note_own_copies(struct loader *loader, const struct loaded *requester, const char *name,
                            struct loaded *winner);

/* bind.c */
void loader_bind(const struct loader *loader, struct loaded *loaded, loaded_list scope, bool now);
