#include "fix/stock.h"

#include "base/arena.h"
#include "base/path.h"
#include "binary/identify.h"
#include "collect/machine/places.h"
#include "facts/table.h"
#include "fs/walk.h"

enum { MOST_SPARES = 256 };

struct shelf *stock_shelf(struct stock *stock, const char *folder)
{
    struct shelf *shelf = map_get(&stock->by_folder, folder);
    if (shelf)
        return shelf;
    shelf = ARENA_NEW(struct shelf);
    shelf->folder = folder;
    str_list names = fs_list(stock->setup.fs, folder);
    VEC_EACH_POINTER(name, names)
        if (*name != '.' && path_is_shared_object(name))
            VEC_PUSH(shelf->names, name);
    map_put(&stock->by_folder, folder, shelf);
    return shelf;
}

module_list stock_modules(struct stock *stock)
{
    if (!stock->has_read_modules)
        stock->modules = modules_available(&stock->setup);
    stock->has_read_modules = true;
    return stock->modules;
}

/* A folder with several names keeps the first. */
static void add_folder(struct stock *stock, struct map *seen, const char *folder, bool is_cache)
{
    const char *real = fs_resolve(stock->setup.fs, folder, NULL);
    if (!real || map_has(seen, real))
        return;
    map_put(seen, real, NULL);
    struct shelf *shelf = stock_shelf(stock, folder);
    shelf->is_cache = is_cache;
    if (shelf->names.count)
        VEC_PUSH(stock->shelves, shelf);
}

static void add_prefixes(struct stock *stock, struct map *seen, str_list prefixes, bool is_cache)
{
    VEC_EACH_POINTER(prefix, prefixes)
        TABLE_EACH(row, "prefix-folders") {
            str_list folders = fs_glob_in(stock->setup.fs, prefix, row_text(row, "pattern"));
            VEC_EACH_POINTER(folder, folders)
                add_folder(stock, seen, folder, is_cache);
        }
}

static str_list conda_environments(const struct loader_setup *setup)
{
    str_list prefixes = {0};
    const char *active = environment_get(setup->environment, "CONDA_PREFIX");
    if (str_starts(active, "/") && str_ends(path_folder(active), "/envs"))
        prefixes = fs_glob_in(setup->fs, path_folder(active), "*");
    str_list lists = places_expand(setup, "$HOME/.conda/environments.txt");
    VEC_EACH_POINTER(list, lists) {
        str_list lines = str_words(fs_read_text(setup->fs, list), "\r\n");
        VEC_EACH_POINTER(line, lines)
            if (*line == '/')
                VEC_PUSH(prefixes, line);
    }
    return prefixes;
}

static void read_places(struct stock *stock)
{
    const struct loader_setup *setup = &stock->setup;
    struct map seen = {0};
    stock->is_read = true;
    VEC_EACH_POINTER(top, stock->search_folders) {
        struct walk walk = {.wants = path_is_shared_object};
        str_list files = fs_walk(setup->fs, top, &walk);
        stock->was_cut |= walk.was_cut;
        VEC_EACH_POINTER(file, files)
            add_folder(stock, &seen, path_folder(file), false);
    }
    VEC_EACH_POINTER(object, stock->neighbours)
        if (object->path && object->via != VIA_CACHE && object->via != VIA_DEFAULT &&
            object->via != VIA_INTERPRETER)
            add_folder(stock, &seen, path_folder(object->path), false);
    TABLE_EACH(row, "library-places") {
        str_list folders = places_expand(setup, row_text(row, "pattern"));
        VEC_EACH_POINTER(folder, folders)
            add_folder(stock, &seen, folder, false);
    }
    TABLE_EACH(row, "toolkit-places")
        add_prefixes(stock, &seen, places_expand(setup, row_text(row, "pattern")), false);
    str_list programs = str_words(environment_get(setup->environment, "PATH"), ":");
    VEC_EACH_POINTER(folder, programs)
        if (*folder == '/' && fs_exists(setup->fs, path_join(folder, "nvcc")))
            add_prefixes(stock, &seen, str_list_of(path_folder(path_tidy(folder))), false);
    module_list modules = stock_modules(stock);
    VEC_EACH(module, modules) {
        add_prefixes(stock, &seen, module->folders, false);
        VEC_EACH_POINTER(folder, module->folders)
            if (str_starts(path_name(folder), "lib"))
                add_folder(stock, &seen, folder, false);
    }
    add_prefixes(stock, &seen, conda_environments(setup), false);
    add_prefixes(stock, &seen, fs_glob_in(setup->fs, setup->environment->working_folder, ".venv"),
                 false);
    TABLE_EACH(row, "copy-places")
        add_prefixes(stock, &seen, places_expand(setup, row_text(row, "pattern")),
                     row_text(row, "is_cache"));
}

static const char *file_for(const struct shelf *shelf, const char *name)
{
    const char *longer = str_format("%s.", name);
    VEC_EACH_POINTER(file, shelf->names) /* sorted, so the name itself comes first */
        if (str_equal(file, name) || str_starts(file, longer))
            return file;
    return NULL;
}

static const struct spare *read_spare(struct stock *stock, const struct shelf *shelf,
                                      const char *name)
{
    const char *file = file_for(shelf, name);
    const char *key = file ? str_format("%s\n%s", shelf->folder, name) : NULL;
    if (!key || map_has(&stock->spares, key))
        return key ? map_get(&stock->spares, key) : NULL;
    struct spare *spare = ARENA_NEW(struct spare);
    *spare = (struct spare){name, path_join(shelf->folder, file), shelf,
                            .has_the_name = str_equal(file, name)};
    struct fs *fs = stock->setup.fs;
    struct elf_file *elf;
    bool is_usable = elf_open(fs, spare->path, &elf, NULL) == ELF_OK &&
                     (spare->has_the_name || str_equal(elf->soname, name));
    if (is_usable) {
        spare->soname = elf->soname;
        spare->processor = row_text(elf->processor, "name");
        spare->identity = identify_library(elf, fs_real_path(fs, spare->path));
    }
    map_put(&stock->spares, key, is_usable && !spare->identity.stub_symptom ? spare : NULL);
    return map_get(&stock->spares, key);
}

spare_list stock_spares(struct stock *stock, const struct object *object, const char *processor)
{
    VEC(const struct shelf *) shelves = {0};
    struct map seen = {0};
    spare_list spares = {0};
    if (!stock->is_read)
        read_places(stock);
    VEC_EACH(copy, object->copies)
        VEC_PUSH(shelves, stock_shelf(stock, path_folder(copy->path)));
    VEC_EACH(step, object->searched)
        if (step->via != VIA_CACHE && str_starts(step->place, "/"))
            VEC_PUSH(shelves, stock_shelf(stock, step->place));
    VEC_EACH_POINTER(shelf, stock->shelves)
        VEC_PUSH(shelves, shelf);
    const char *name = object->via == VIA_PRELOAD ? str_or(object->soname, object_label(object))
                                                  : path_name(object->name);
    VEC_EACH_POINTER(shelf, shelves) {
        const struct spare *spare =
            spares.count < MOST_SPARES ? read_spare(stock, shelf, name) : NULL;
        if (!spare || map_has(&seen, spare->path) || str_equal(spare->path, object->path) ||
            !str_equal(spare->processor, processor))
            continue;
        map_put(&seen, spare->path, NULL);
        VEC_PUSH(spares, spare);
    }
    return spares;
}
