#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "collect/python/importer.h"

enum { MOST_SOURCES = 300, LARGEST_SOURCE = 1 << 20 };

/* Spares most lines the patterns. */
static bool has_key_word(const char *line)
{
    static const char *const words[] = {"import ", "CDLL", "ibrary(", "_lib(", "dlopen", "RTLD_"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(line, words[i]))
            return true;
    return false;
}

static void read_source(struct habits *habits, const char *path)
{
    struct bytes source = fs_load(habits->importer->collector->setup.fs, path, LARGEST_SOURCE);
    char *text = (char *)source.data;
    for (const char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        if (!has_key_word(line))
            continue;
        str_list imported =
            str_words(pattern_capture("^(?|import\\s+([^#]+)|from\\s+(\\w+))", line), ",");
        VEC_EACH_POINTER(name, imported)
            map_put(&habits->imports, str_or(pattern_capture("\\w+", name), ""), habits);
        habits->opens_libraries |= pattern_matches(
            "^[^#]*(?:CDLL|LoadLibrary|load_library|load_nvidia_dynamic_lib|dlopen)\\(", line);
        habits->shares_symbols |= pattern_matches("^[^#]*(?:RTLD_GLOBAL|setdlopenflags)", line);
    }
    free((void *)source.data);
}

/* The __init__.py of each folder on the way to a module, then the files nearest its top. */
static void read_sources(struct habits *habits)
{
    const struct python_package *package = habits->package;
    if (habits->was_read || str_list_has(habits->importer->python->sites, package->folder))
        return;
    habits->was_read = true;
    str_list sources = {0};
    VEC_EACH_POINTER(module, package->modules)
        for (const char *folder = path_folder(module); path_below(folder, package->folder);
             folder = path_folder(folder))
            str_list_add_once(&sources, path_join(folder, "__init__.py"));
    str_list_add_all(&sources,
                     fs_glob_in(habits->importer->collector->setup.fs, package->folder, "*.py"));
    str_list deeper = fs_glob_in(habits->importer->collector->setup.fs, package->folder, "*/*.py");
    VEC_EACH_POINTER(source, deeper)
        VEC_PUSH(sources, source);
    for (size_t i = 0; i < sources.count && i < MOST_SOURCES; i++)
        read_source(habits, sources.items[i]);
}

bool habits_import(struct habits *habits, const char *package)
{
    read_sources(habits);
    return map_get(&habits->imports, package);
}

bool habits_share_symbols(struct habits *habits)
{
    read_sources(habits);
    return habits->shares_symbols;
}

const char *habits_find_library(void *context, const char *name)
{
    struct habits *habits = context;
    const str_list *paths = map_get(&habits->importer->files.libraries, name);
    /* The tables say what a framework opens. */
    if (!paths || python_framework_providing(name) ||
        table_match("frameworks", "folders", habits->package->name))
        return NULL;
    read_sources(habits);
    VEC_EACH_POINTER(path, *paths) {
        const char *relative = python_relative(habits->importer->python, path);
        const char *holder = str_slice(relative, strcspn(relative, "/"));
        /* NVIDIA's wheels load nothing when they are imported. */
        bool is_imported = !str_equal(holder, "nvidia") &&
                           !str_equal(holder, habits->package->name) &&
                           habits_import(habits, holder);
        if (str_contains(path, "/stubs/") || !(habits->opens_libraries || is_imported))
            continue;
        if (!is_imported && !str_equal(holder, habits->package->name))
            habits->guess = path;
        return path;
    }
    return NULL;
}

void habits_report(const struct habits *habits)
{
    struct collector *collector = habits->importer->collector;
    const char *name = habits->package->name;
    if (habits->guess)
        collector_add_gap(collector, str_format("how %s finds its libraries", name),
                          "its Python code seems to open them itself, so %s is taken to load",
                          habits->guess);
    if (habits->was_forgiven)
        collector_add_gap(
            collector, str_format("some symbols of %s", name),
            "its Python code changes how libraries are opened, so they may come from anywhere");
}
