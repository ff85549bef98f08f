#include "collect/survey.h"

#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/progress.h"
#include "collect/program.h"

struct loader *survey_start(struct survey *survey, struct elf_file *target, const char *path)
{
    return loader_start(&survey->setup, target, path, ARENA_NEW(struct process_model));
}

struct loader *survey_start_host(struct survey *survey, enum process_kind kind)
{
    struct loader *loader = survey_start(survey, NULL, NULL);
    str_list names = str_words("libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0", " ");
    VEC_EACH_POINTER(name, names)
        loader_dlopen(loader, NULL, &(struct dlopen_request){str_list_of(name), .global = true});
    loader_process(loader)->kind = kind;
    return loader;
}

struct object *survey_open(struct loader *loader, const char *path, struct dlopen_request request)
{
    object_list objects = loader_process(loader)->objects;
    bool has_program = objects.count && objects.items[0]->via == VIA_TARGET;
    request.names = str_list_of(path);
    struct object *object = loader_dlopen(loader, has_program ? objects.items[0] : NULL, &request);
    if (object && object->path && str_equal(object->name, path))
        object->name = path_name(path);
    return object;
}

static void release_files(const struct loader *loader)
{
    VEC_EACH_POINTER(object, loader_process(loader)->objects)
        if (!object->identity.component)
            elf_release(loader_file(loader, object));
}

struct process_model *survey_finish(struct survey *survey, struct loader *loader)
{
    if (!survey->is_trial)
        progress_show(-1, "%zu programs, libraries and imports examined", survey->loaders.count);
    program_examine(&survey->setup, loader);
    VEC_EACH_POINTER(object, loader_process(loader)->objects)
        if (survey->wants_build_ids && !object->identity.build_id && object->state == OBJECT_LOADED)
            object->identity.build_id = elf_build_id(loader_file(loader, object));
    VEC_PUSH(survey->loaders, loader);
    if (loader_hit_limit(loader))
        survey_add_gap(survey, "the rest of what loads",
                       "cuwhy's limits for a process are %d libraries and %d folders searched",
                       LOADER_MOST_OBJECTS, LOADER_MOST_SEARCHED);
    if (loader_process(loader)->objects.count)
        VEC_PUSH(survey->evidence->processes, loader_process(loader));
    if (survey->evidence->subject != SUBJECT_FILE)
        release_files(loader);
    return loader_process(loader);
}

static struct process_model *add_damaged_file(struct survey *survey, const char *path,
                                              const char *problem)
{
    struct object *object = ARENA_NEW(struct object);
    struct process_model *image = ARENA_NEW(struct process_model);
    *object = (struct object){.name = path_name(path),
                              .path = path,
                              .state = OBJECT_CORRUPT,
                              .problem = problem,
                              .via = VIA_TARGET,
                              .worst = SEVERITY_ERROR};
    image->kind = PROCESS_LIBRARY;
    VEC_PUSH(image->objects, object);
    VEC_PUSH(survey->evidence->processes, image);
    return image;
}

struct process_model *survey_file(struct survey *survey, const char *path, struct error *error)
{
    struct elf_file *elf;
    struct error why = {0};
    enum elf_status status = elf_open(survey->setup.fs, path, &elf, &why);
    if (status == ELF_DAMAGED)
        return add_damaged_file(survey, path, why.message);
    if (status == ELF_OK && elf->segments.count)
        return survey_finish(survey, survey_start(survey, elf, path));
    const char *link = why.code == ENOENT ? fs_link_target(survey->setup.fs, path) : NULL;
    if (link)
        error_set(error, "it is a link to %s, which does not exist", link);
    else
        error_set(error, "%s",
                  str_or(why.message,
                         "it is a core dump or the like, not a program or a shared library"));
    return NULL;
}

const char *survey_mount(struct survey *survey, const char *path, struct fs *entries)
{
    if (survey->setup.fs != survey->mounts)
        survey->setup.fs = survey->mounts = fs_overlay(survey->setup.fs);
    path = fs_real_path(survey->setup.fs, path);
    fs_overlay_mount(survey->setup.fs, path, entries, "/");
    return path;
}

void survey_add_gap(struct survey *survey, const char *what, const char *why_format, ...)
{
    if (map_get(&survey->known_gaps, what))
        return;
    map_put(&survey->known_gaps, what, survey);
    VEC_PUSH(survey->evidence->gaps, (struct unchecked){what, STR_FORMAT_REST(why_format)});
}

const char *survey_variable(const struct survey *survey, const char *name)
{
    const char *value = environment_get(survey->setup.environment, name);
    return value && *value ? value : NULL;
}

const char *survey_absolute(const struct survey *survey, const char *path)
{
    return environment_absolute(survey->setup.environment, path);
}

str_list survey_search_path(const struct survey *survey)
{
    str_list folders = str_words(environment_path(survey->setup.environment), ":");
    VEC_EACH(folder, folders)
        *folder = survey_absolute(survey, *folder);
    return folders;
}

const char *survey_which(const struct survey *survey, const char *name)
{
    str_list folders =
        strchr(name, '/') ? str_list_of(survey_absolute(survey, ".")) : survey_search_path(survey);
    VEC_EACH_POINTER(folder, folders) {
        const char *path = path_tidy(path_join(folder, name));
        if (fs_exists(survey->base, path) && !fs_is_folder(survey->base, path))
            return path;
    }
    return NULL;
}

str_list survey_places(const struct loader_setup *setup, const char *pattern)
{
    const char *variable = pattern_capture("^\\$(\\w+)", pattern);
    if (!variable)
        return fs_glob(setup->fs, pattern);
    const char *value = environment_get(setup->environment, variable);
    if (!str_starts(value, "/") || !fs_exists(setup->fs, value))
        return (str_list){0};
    return fs_glob_in(setup->fs, path_tidy(value), pattern + 1 + strlen(variable));
}

str_list survey_walk(struct survey *survey, const char *folder, struct walk *walk)
{
    bool was_cut = walk->was_cut;
    str_list paths = fs_walk(survey->setup.fs, folder, walk);
    if (walk->was_cut && !was_cut)
        survey_add_gap(survey, str_format("a part of %s", folder),
                       "cuwhy's limits are %d files, and folders nested %d deep", WALK_MOST_NAMES,
                       WALK_DEEPEST);
    return paths;
}
