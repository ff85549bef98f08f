/* The copies of libraries that lie on the disk. The disk is read at first use. */
#pragma once

#include "base/map.h"
#include "fix/modules.h"

struct library_folder {
    const char *path;
    str_list names; /* of its shared objects */
    bool is_cache;
};

struct copy_index {
    struct loader_setup setup;
    object_list neighbours; /* their folders count as places too */
    str_list search_folders;
    bool is_read, has_read_modules, was_cut;
    VEC(struct library_folder *) places;
    struct map by_folder, candidates;
    module_list modules;
};

struct candidate {
    const char *name; /* that it would stand for */
    const char *path;
    const struct library_folder *place;
    const char *soname, *processor;
    struct identity identity;
    bool has_the_name; /* a search of its folder finds it; another has only the soname */
};
typedef VEC(const struct candidate *) candidate_list;

/* The other files that could stand for the object: none is a stub, or for another processor. */
candidate_list copies_of(struct copy_index *index, const struct object *object,
                         const char *processor);
/* Of any folder. */
struct library_folder *copies_folder(struct copy_index *index, const char *folder);
module_list copies_modules(struct copy_index *index);
