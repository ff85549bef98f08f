#include "fix/links.h"

#include "base/path.h"
#include "fs/save.h"

const char *links_resolve_folder(const char *path)
{
    str_list parts = str_words(path, "/");
    const char *folder = "/";
    VEC_EACH_POINTER(part, parts) {
        folder = str_equal(part, "..") ? path_folder(folder) : path_join(folder, part);
        if (fs_is_folder(fs_host(), folder))
            folder = fs_real_path(fs_host(), folder);
        else if (fs_exists(fs_host(), folder) || fs_link_target(fs_host(), folder))
            return NULL;
    }
    return folder;
}

bool links_can_make(const char *folder, struct link link)
{
    const char *path = path_join(folder, link.name);
    const char *present = fs_link_target(fs_host(), path);
    return present ? str_equal(present, link.target) : !fs_exists(fs_host(), path);
}

struct fs *links_overlay(struct fs *fs, const char *folder, link_list links)
{
    struct fs *overlay = fs_overlay(fs);
    VEC_EACH(link, links)
        fs_overlay_mount(overlay, path_join(folder, link->name), fs, link->target);
    return overlay;
}

bool links_write(const char *folder, link_list links, struct error *error)
{
    struct error why;
    if (!fs_make_folder(folder, &why))
        return error_set(error, "cannot make %s: %s", folder, why.message);
    VEC_EACH(link, links) {
        const char *path = path_join(folder, link->name);
        if (!str_equal(fs_link_target(fs_host(), path), link->target) &&
            !fs_make_link(path, link->target, &why))
            return error_set(error, "cannot write %s: %s", path, why.message);
    }
    return true;
}
