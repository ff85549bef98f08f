#include "collect/mpi/plugins.h"

#include "base/path.h"
#include "facts/libraries.h"

enum { LARGEST_SETTINGS_FILE = 64 << 10 };

static str_list plugin_folders(const struct loader_setup *setup, const struct object *host,
                               const struct row *row)
{
    const char *variable = row_text(row, "variable");
    str_list named =
        str_words(variable ? environment_get(setup->environment, variable) : NULL, ":");
    str_list folders = {0};
    if (!named.count || !row_is(row, "order", "instead")) {
        const char *beside = path_join(path_folder(host->real_path), row_text(row, "folder"));
        VEC_PUSH(folders, beside);
        str_list_add_all(&folders, fs_glob_in(setup->fs, beside, "lib/openmpi*")); /* Debian's */
    }
    VEC_EACH_POINTER(folder, named)
        VEC_PUSH(folders, path_join(setup->environment->working_folder, folder));
    return folders;
}

void mpi_open_plugins(const struct loader_setup *setup, struct loader *loader, struct object *host,
                      object_list *plugins)
{
    if (!host->identity.member.family)
        return;
    bool uses_cuda = process_uses_cuda(loader_process(loader));
    TABLE_EACH(row, "stack-plugins") {
        if (!row_is(row, "host", library_stem(host->name)) ||
            (!uses_cuda && !row_is(row, "needed", "host")))
            continue;
        str_list folders = plugin_folders(setup, host, row);
        str_list paths = {0};
        VEC_EACH_POINTER(folder, folders)
            if (!paths.count)
                paths = fs_glob_in(setup->fs, folder, row_text(row, "files"));
        VEC_EACH_POINTER(path, paths) {
            struct object *plugin = loader_dlopen(
                loader, host,
                &(struct dlopen_request){str_list_of(path), .if_absent = SEVERITY_NOTE});
            plugin->name = path_name(plugin->name);
            VEC_PUSH(*plugins, plugin);
        }
    }
}

void mpi_read_settings(const struct loader_setup *setup, struct process_model *process)
{
    const struct object *mpi = process_find(process, "openmpi");
    if (!mpi || environment_get(setup->environment, "OMPI_MCA_opal_cuda_support"))
        return;
    const char *path =
        path_join(path_folder(path_folder(mpi->real_path)), "etc/openmpi-mca-params.conf");
    if (fs_capture(setup->fs, path, LARGEST_SETTINGS_FILE,
                   "(?m)^\\s*opal_cuda_support\\s*=\\s*(?:0|false)\\b"))
        process->cuda_turned_off_in = path;
}
