#include "fix/modules.h"

#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "facts/table.h"
#include "fs/walk.h"

enum { LARGEST_FILE = 64 << 10, MOST_MODULES = 500 };

static struct module read_module(struct fs *fs, const char *name, const char *path)
{
    struct module module = {name};
    if (str_ends(name, ".lua"))
        module.name = str_slice(name, strlen(name) - strlen(".lua"));
    str_list words =
        str_words((const char *)fs_read_all(fs, path, LARGEST_FILE).data, " \t\r\n\"'(){},:;=");
    VEC_EACH_POINTER(word, words)
        if (pattern_matches("^/[^/]+/[^/]", word) && !str_contains(word, "$"))
            str_list_add_once(&module.folders, path_tidy(word));
    return module;
}

module_list modules_available(const struct loader_setup *setup)
{
    module_list modules = {0};
    str_list tops = str_words(environment_get(setup->environment, "MODULEPATH"), ":");
    VEC_EACH_POINTER(top, tops) {
        if (*top != '/')
            continue;
        str_list names = fs_list(setup->fs, top);
        VEC_EACH_POINTER(name, names) {
            if (!table_match("module-names", "pattern", name))
                continue;
            const char *path = path_tidy(path_join(top, name));
            str_list files = str_list_of(path);
            if (fs_is_folder(setup->fs, path))
                files = fs_walk(setup->fs, path, &(struct walk){0});
            VEC_EACH_POINTER(file, files)
                if (*path_name(file) != '.' && modules.count < MOST_MODULES)
                    VEC_PUSH(modules,
                             read_module(setup->fs, str_or(path_below(file, path_tidy(top)), name),
                                         file));
        }
    }
    return modules;
}

module_list modules_loaded(const struct loader_setup *setup)
{
    module_list modules = {0};
    str_list names = str_words(environment_get(setup->environment, "LOADEDMODULES"), ":");
    str_list files = str_words(environment_get(setup->environment, "_LMFILES_"), ":");
    for (size_t i = 0; i < names.count && names.count == files.count; i++)
        if (*files.items[i] == '/')
            VEC_PUSH(modules, read_module(setup->fs, names.items[i], files.items[i]));
    return modules;
}

const char *modules_owner(module_list modules, const char *folder)
{
    const char *owner = NULL;
    size_t longest = 0;
    VEC_EACH(module, modules)
        VEC_EACH_POINTER(named, module->folders) {
            const char *rest = path_below(folder, named);
            if (strlen(named) > longest &&
                (str_equal(folder, named) ||
                 pattern_matches("^(targets/[^/]+/)?(lib|lib64|compat)(/stubs)?$", rest))) {
                owner = module->name;
                longest = strlen(named);
            }
        }
    return owner;
}
