#include "diagnose/target.h"

#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "collect/files/folder.h"
#include "collect/files/link_input.h"
#include "collect/image/image.h"
#include "collect/java/java.h"
#include "collect/machine/machine.h"
#include "collect/process/running.h"
#include "collect/python/python.h"
#include "collect/toolchain/toolchain.h"
#include "fs/zip.h"

/* A bare name is a file in the working folder, else a program on PATH. */
static const char *locate(const struct diagnosis_request *request,
                          const struct collector *collector, const char *target)
{
    const char *path = collector_absolute(collector, target);
    if (fs_exists(request->fs, path))
        return path;
    if (request->root) { /* the shell completes a path from outside the root */
        const char *outside = path_tidy(path_join(request->host_folder, target));
        const char *folder = fs_resolve(fs_host(), path_folder(outside), NULL);
        const char *whole = folder ? path_join(folder, path_name(outside)) : NULL;
        if (str_starts(whole, str_format("%s/", request->root)))
            return whole + strlen(request->root);
    }
    return str_or(collector_which(collector, target), path);
}

static void collect_environment(struct collector *collector, struct python_environment *python,
                                bool is_whole)
{
    python_collect(collector, python);
    if (is_whole && str_equal(python->kind, "conda"))
        folder_collect_cuda(collector, python->prefix);
}

static void collect_machine(struct collector *collector)
{
    machine_open_driver(collector);
    struct python_environment *python = python_find_active(collector);
    toolchain_collect(collector, python);
    if (python)
        collect_environment(collector, python, true);
}

static const char *pom_among_targets(const struct diagnosis_request *request,
                                     const struct collector *collector)
{
    VEC_EACH_POINTER(target, request->all_targets)
        if (java_is_pom(request->fs, locate(request, collector, target)))
            return locate(request, collector, target);
    return NULL;
}

static bool collect_folder(struct collector *collector, const char *path, struct error *error)
{
    const char *pom = path_join(path, "pom.xml");
    const char *cache = str_ends(path, "/.javacpp") ? path_join(path, "cache") : path;
    collector->evidence->subject = SUBJECT_JAVA;
    if (java_is_cache(collector->base, cache)) {
        java_collect_cache(collector, cache);
        return true;
    }
    if (fs_exists(collector->base, pom))
        return java_collect_pom(collector, pom, error) ||
               error_set(error, "pom.xml: %s", error->message);
    collector->evidence->subject = SUBJECT_FOLDER;
    return folder_collect(collector, path, error);
}

static bool collect_path(const struct diagnosis_request *request, struct collector *collector,
                         struct error *error)
{
    struct evidence *evidence = collector->evidence;
    struct fs *fs = request->fs;
    const char *path =
        str_equal(request->target, "-") ? "-" : locate(request, collector, request->target);
    VEC_PUSH(evidence->inputs, fs_real_path(fs, path));
    if (image_is(fs, path))
        return image_collect(collector, path, request->entry, error);
    if (request->entry)
        return error_set(error, "--entry is for a container image, and this is none");
    struct python_environment *python = python_find(collector, path);
    bool is_elf = bytes_starts(fs_read_all(fs, path, SELFMAG), ELFMAG);
    evidence->subject = SUBJECT_PYTHON;
    if (python) {
        collect_environment(collector, python, fs_is_folder(fs, path));
        return true;
    }
    if (fs_is_folder(fs, path))
        return collect_folder(collector, path, error);
    if (!is_elf && fs_exists(fs, path) &&
        (zip_has_magic(fs, path) || pattern_matches("\\.([jw]ar|whl)$", path))) {
        if (python_is_wheel(fs, path))
            return python_collect_wheel(collector, path, error);
        evidence->subject = SUBJECT_JAVA;
        return java_collect_class_path(collector, str_list_of(path),
                                       pom_among_targets(request, collector), error);
    }
    evidence->subject = SUBJECT_JAVA;
    if (!is_elf && java_is_pom(fs, path))
        return java_collect_pom(collector, path, error);
    if (!is_elf && str_contains(path, "/shims/python"))
        return error_set(error, "it is a version manager's script; give the interpreter itself, as "
                                "`pyenv which python3` prints it");
    evidence->subject = SUBJECT_FILE;
    return link_input_is(fs, path) ? link_input_collect(collector, path, error)
                                   : collector_file(collector, path, error) != NULL;
}

bool target_collect(const struct diagnosis_request *request, struct collector *collector,
                    struct error *error)
{
    struct evidence *evidence = collector->evidence;
    struct error why = {0};
    bool is_done = true;
    if (!request->target) {
        collect_machine(collector);
    } else if (!*request->target) {
        return error_set(error, "a target's name is empty");
    } else if (request->meaning == TARGET_IS_PID) {
        evidence->subject = SUBJECT_PROCESS;
        evidence->target = str_format("process %s", request->target);
        is_done = running_collect(collector, request->target, &why);
    } else if (request->meaning == TARGET_IS_CLASS_PATH) {
        evidence->subject = SUBJECT_JAVA;
        evidence->target = "the class path";
        is_done = java_collect_class_path(collector, str_words(request->target, ":"),
                                          pom_among_targets(request, collector), &why);
    } else {
        is_done = collect_path(request, collector, &why);
    }
    return is_done || error_set(error, "cannot check %s: %s", evidence->target, why.message);
}
