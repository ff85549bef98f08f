/* What each framework opens, and from where, by its file in data/python/. */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "collect/machine/places.h"
#include "collect/packages/records.h"
#include "collect/python/importer.h"
#include "facts/libraries.h"

enum { LARGEST_SOURCE = 1 << 20 };

/* Each of `searches` is "FILES PATTERN"; gives the first capture. */
static const char *search_files(const struct importer *importer, str_list searches)
{
    const char *found = NULL;
    VEC_EACH_POINTER(search, searches) {
        size_t length = strcspn(search, " ");
        str_list paths =
            python_files_glob(importer->collector, importer->python, str_slice(search, length));
        VEC_EACH_POINTER(path, paths)
            if (!found)
                found = fs_capture(importer->collector->setup.fs, path, LARGEST_SOURCE,
                                   search + length + 1);
    }
    return found;
}

struct framework framework_read(struct importer *importer, const struct row *record)
{
    struct framework framework = {.name = row_text(record, "package")};
    const struct python_package *package = map_get(&importer->files.by_name, framework.name);
    if (!package)
        return framework;
    str_list marks =
        python_files_glob(importer->collector, importer->python, row_text(record, "mark"));
    if (!marks.count)
        return framework;
    framework.folder = package->folder;
    framework.cuda = search_files(importer, row_list(record, "cuda_in"));
    framework.uses_cuda = framework.cuda;
    VEC_EACH_POINTER(wheel, pip_read(importer->collector, path_folder(package->folder))->packages)
        if (pattern_matches(row_text(record, "wheels"), wheel->name)) {
            framework.wheel = wheel->name;
            framework.version = wheel->version;
        }
    return framework;
}

/* CUDA 13's wheels share one folder, and have some of CUDA 12's sonames. */
static str_list wheel_folders(const struct importer *importer, const char *cuda)
{
    str_list folders = {0};
    VEC_EACH_POINTER(folder, importer->files.wheel_folders)
        if (version_agrees(pattern_capture("/cu(\\d+)/lib$", folder), cuda))
            VEC_PUSH(folders, folder);
    VEC_EACH_POINTER(folder, importer->files.wheel_folders)
        if (!version_differs(pattern_capture("/cu(\\d+)/lib$", folder), cuda))
            str_list_add_once(&folders, folder);
    return folders;
}

static str_list expand_place(const struct importer *importer, const struct framework *framework,
                             const char *place)
{
    if (str_equal(place, "wheels"))
        return wheel_folders(importer, framework->cuda);
    if (place[0] == '$')
        return places_expand(&importer->collector->setup, place);
    if (place[0] == '/')
        return fs_glob(importer->collector->setup.fs, place);
    return python_files_glob(importer->collector, importer->python, place);
}

static str_list places(const struct importer *importer, const struct framework *framework,
                       const char *cell)
{
    str_list folders = {0};
    str_list words = str_words(cell, " ");
    VEC_EACH_POINTER(word, words)
        str_list_add_all(&folders, expand_place(importer, framework, word));
    return folders;
}

struct preloading framework_preloading(struct importer *importer, const struct framework *framework)
{
    struct preloading preloading = {0};
    TABLE_EACH(row, "python-preloads") {
        if (!row_is(row, "package", framework->name) ||
            (row_text(row, "when") && !search_files(importer, row_list(row, "when"))))
            continue;
        if (!preloading.first_folders.count && row_text(row, "first")) {
            preloading.first_folders = places(importer, framework, row_text(row, "first"));
            preloading.first_names = row_text(row, "names");
        }
        str_list_add_all(&preloading.last_folders,
                         places(importer, framework, row_text(row, "last")));
    }
    return preloading;
}

static struct object *loaded_from(const struct importer *importer, const struct loader *loader,
                                  const char *pattern)
{
    str_list paths = python_files_glob(importer->collector, importer->python, pattern);
    VEC_EACH_POINTER(object, loader_process(loader)->objects)
        if (str_list_has(paths, object->path))
            return object;
    return NULL;
}

static void open_by_name(struct importer *importer, struct loader *loader,
                         const struct framework *framework, const struct row *step,
                         struct dlopen_request request)
{
    struct object *caller = loaded_from(importer, loader, row_text(step, "by"));
    str_list stems = str_words(row_text(step, "opens"), " ");
    VEC_EACH_POINTER(stem, stems) {
        request.names = sonames_in_release(stem, framework->cuda);
        if (caller && framework->cuda)
            loader_dlopen(loader, caller, &request);
    }
}

void framework_load(struct importer *importer, struct loader *loader,
                    const struct framework *framework, const char *stage)
{
    const struct machine *machine = &importer->collector->evidence->machine;
    const char *version = pattern_capture("^\\d+(?:\\.\\d+)*", framework->version);
    TABLE_EACH(step, "python-loads") {
        bool has_range = row_text(step, "from") || row_text(step, "below");
        if (!row_is(step, "package", framework->name) || !row_is(step, "stage", stage) ||
            (has_range && !row_covers(step, version)))
            continue;
        struct dlopen_request request = {.if_absent = severity_parse(row_text(step, "if_absent")),
                                         .absent_symptom = row_text(step, "symptom"),
                                         .global = row_is(step, "scope", "global"),
                                         .binds_now = !row_is(step, "scope", "lazy")};
        if (row_is(step, "if_absent", "with-gpu"))
            request.if_absent = machine_is_known(machine) ? SEVERITY_WARNING : SEVERITY_QUIET;
        if (row_text(step, "by")) {
            open_by_name(importer, loader, framework, step, request);
            continue;
        }
        str_list paths =
            python_files_glob(importer->collector, importer->python,
                              str_replace(row_text(step, "opens"), "{cuda}",
                                          str_replace(str_or(framework->cuda, ""), ".", "")));
        VEC_EACH_POINTER(path, paths)
            collector_open(loader, path, request);
    }
}
