/* The copies of libraries that lie on the disk. Nothing is read before the first question. */
#pragma once

#include "base/map.h"
#include "fix/modules.h"

struct shelf {
    const char *folder;
    str_list names; /* of its shared objects */
    bool is_cache;
};

struct stock {
    struct loader_setup setup;
    object_list neighbours; /* their folders count as places too */
    str_list search_folders;
    bool is_read, has_read_modules, was_cut;
    VEC(struct shelf *) shelves;
    struct map by_folder, spares;
    module_list modules;
};

struct spare {
    const char *name; /* that it would stand for */
    const char *path;
    const struct shelf *shelf;
    const char *soname, *processor;
    struct identity identity;
    bool has_the_name; /* a search of its folder finds it; another has only the soname */
};
typedef VEC(const struct spare *) spare_list;

/* The other files that could stand for the object: none is a stub, or for another processor. */
spare_list stock_spares(struct stock *stock, const struct object *object, const char *processor);
/* Of any folder. */
struct shelf *stock_shelf(struct stock *stock, const char *folder);
module_list stock_modules(struct stock *stock);
