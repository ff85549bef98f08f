#include "fix/copies.h"

#include "base/arena.h"
#include "base/path.h"
#include "binary/identify.h"
#include "collect/machine/places.h"
#include "facts/table.h"
#include "fs/walk.h"

enum { MOST_COPIES = 256 };

struct library_folder *copies_folder(struct copy_index *index, const char *folder)
{
    struct library_folder *place = map_get(&index->by_folder, folder);
    if (place)
        return place;
    place = ARENA_NEW(struct library_folder);
    place->path = folder;
    str_list names = fs_list(index->setup.fs, folder);
    VEC_EACH_POINTER(name, names)
        if (*name != '.' && path_is_shared_object(name))
            VEC_PUSH(place->names, name);
    map_put(&index->by_folder, folder, place);
    return place;
}

module_list copies_modules(struct copy_index *index)
{
    if (!index->has_read_modules)
        index->modules = modules_available(&index->setup);
    index->has_read_modules = true;
    return index->modules;
}

/* A folder with several names keeps the first. */
static void add_folder(struct copy_index *index, struct map *seen, const char *folder,
                       bool is_cache)
{
    const char *real = fs_resolve(index->setup.fs, folder, NULL);
    if (!real || map_has(seen, real))
        return;
    map_put(seen, real, NULL);
    struct library_folder *place = copies_folder(index, folder);
    place->is_cache = is_cache;
    if (place->names.count)
        VEC_PUSH(index->places, place);
}

static void add_prefixes(struct copy_index *index, struct map *seen, str_list prefixes,
                         bool is_cache)
{
    VEC_EACH_POINTER(prefix, prefixes)
        TABLE_EACH(row, "prefix-folders") {
            str_list folders = fs_glob_in(index->setup.fs, prefix, row_text(row, "pattern"));
            VEC_EACH_POINTER(folder, folders)
                add_folder(index, seen, folder, is_cache);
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

static void read_places(struct copy_index *index)
{
    const struct loader_setup *setup = &index->setup;
    struct map seen = {0};
    index->is_read = true;
    VEC_EACH_POINTER(top, index->search_folders) {
        struct walk walk = {.wants = path_is_shared_object};
        str_list files = fs_walk(setup->fs, top, &walk);
        index->was_cut |= walk.was_cut;
        VEC_EACH_POINTER(file, files)
            add_folder(index, &seen, path_folder(file), false);
    }
    VEC_EACH_POINTER(object, index->neighbours)
        if (object->path && object->via != VIA_CACHE && object->via != VIA_DEFAULT &&
            object->via != VIA_INTERPRETER)
            add_folder(index, &seen, path_folder(object->path), false);
    TABLE_EACH(row, "library-places") {
        str_list folders = places_expand(setup, row_text(row, "pattern"));
        VEC_EACH_POINTER(folder, folders)
            add_folder(index, &seen, folder, false);
    }
    TABLE_EACH(row, "toolkit-places")
        add_prefixes(index, &seen, places_expand(setup, row_text(row, "pattern")), false);
    str_list programs = str_words(environment_get(setup->environment, "PATH"), ":");
    VEC_EACH_POINTER(folder, programs)
        if (*folder == '/' && fs_exists(setup->fs, path_join(folder, "nvcc")))
            add_prefixes(index, &seen, str_list_of(path_folder(path_tidy(folder))), false);
    module_list modules = copies_modules(index);
    VEC_EACH(module, modules) {
        add_prefixes(index, &seen, module->folders, false);
        VEC_EACH_POINTER(folder, module->folders)
            if (str_starts(path_name(folder), "lib"))
                add_folder(index, &seen, folder, false);
    }
    add_prefixes(index, &seen, conda_environments(setup), false);
    add_prefixes(index, &seen, fs_glob_in(setup->fs, setup->environment->working_folder, ".venv"),
                 false);
    TABLE_EACH(row, "copy-places")
        add_prefixes(index, &seen, places_expand(setup, row_text(row, "pattern")),
                     row_text(row, "is_cache"));
}

static const char *file_for(const struct library_folder *place, const char *name)
{
    const char *longer = str_format("%s.", name);
    VEC_EACH_POINTER(file, place->names) /* sorted, so the name itself comes first */
        if (str_equal(file, name) || str_starts(file, longer))
            return file;
    return NULL;
}

static const struct candidate *read_candidate(struct copy_index *index,
                                              const struct library_folder *place, const char *name)
{
    const char *file = file_for(place, name);
    if (!file)
        return NULL;
    const char *key = KEY(place->path, name);
    if (map_has(&index->candidates, key))
        return map_get(&index->candidates, key);
    struct candidate *candidate = ARENA_NEW(struct candidate);
    *candidate = (struct candidate){name, path_join(place->path, file), place,
                                    .has_the_name = str_equal(file, name)};
    struct fs *fs = index->setup.fs;
    struct elf_file *elf;
    bool is_usable = elf_open(fs, candidate->path, &elf, NULL) == ELF_OK &&
                     (candidate->has_the_name || str_equal(elf->soname, name));
    if (is_usable) {
        candidate->soname = elf->soname;
        candidate->processor = row_text(elf->processor, "name");
        candidate->identity = identify_library(elf, fs_real_path(fs, candidate->path));
    }
    map_put(&index->candidates, key,
            is_usable && !candidate->identity.stub_symptom ? candidate : NULL);
    return map_get(&index->candidates, key);
}

candidate_list copies_of(struct copy_index *index, const struct object *object,
                         const char *processor)
{
    VEC(const struct library_folder *) places = {0};
    struct map seen = {0};
    candidate_list candidates = {0};
    if (!index->is_read)
        read_places(index);
    VEC_EACH(copy, object->copies)
        VEC_PUSH(places, copies_folder(index, path_folder(copy->path)));
    VEC_EACH(step, object->searched)
        if (step->via != VIA_CACHE && str_starts(step->place, "/"))
            VEC_PUSH(places, copies_folder(index, step->place));
    VEC_EACH_POINTER(place, index->places)
        VEC_PUSH(places, place);
    const char *name = object->via == VIA_PRELOAD ? str_or(object->soname, object_label(object))
                                                  : path_name(object->name);
    VEC_EACH_POINTER(place, places) {
        const struct candidate *candidate =
            candidates.count < MOST_COPIES ? read_candidate(index, place, name) : NULL;
        if (!candidate || map_has(&seen, candidate->path) ||
            str_equal(candidate->path, object->path) || !str_equal(candidate->processor, processor))
            continue;
        map_put(&seen, candidate->path, NULL);
        VEC_PUSH(candidates, candidate);
    }
    return candidates;
}
