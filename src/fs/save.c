#include "fs/save.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "fs/fs.h"

/* Returns 0 or an errno. */
static int write_and_close(int descriptor, struct bytes content, bool syncs)
{
    if (descriptor < 0)
        return errno;
    int code = 0;
    while (content.size && !code) {
        ssize_t done = write(descriptor, content.data, content.size);
        if (done < 0)
            code = errno;
        else
            content = bytes_from(content, (uint64_t)done);
    }
    if (!code && syncs && fsync(descriptor) != 0 && errno != EINVAL)
        code = errno;
    if (close(descriptor) != 0 && !code)
        code = errno;
    return code;
}

static int replace(const char *path, struct bytes content, bool syncs, mode_t mode)
{
    char *temporary = str_format("%s/.cuwhy-XXXXXX", path_folder(path));
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    fchmod(descriptor, mode);
    int code = write_and_close(descriptor, content, syncs);
    if (!code && rename(temporary, path) != 0)
        code = errno;
    if (code)
        unlink(temporary);
    return code;
}

bool fs_save(const char *path, const char *text, struct error *error)
{
    return fs_save_bytes(path, bytes_of(text), true, error);
}

bool fs_save_bytes(const char *path, struct bytes content, bool syncs, struct error *error)
{
    struct stat status;
    mode_t mask = umask(0);
    umask(mask);
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) { /* a device or a pipe cannot be replaced */
        int code = write_and_close(open(path, O_WRONLY | O_CLOEXEC), content, false);
        return !code || error_set(error, "%s", strerror(code));
    }
    sigset_t before = fs_hold_signals();
    int code;
    if (exists)
        code = replace(fs_real_path(fs_host(), path), content, syncs, status.st_mode & 0777);
    else
        code = replace(path, content, syncs, 0666 & ~mask);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !code || error_set(error, "%s", strerror(code));
}

bool fs_make_folder(const char *path, struct error *error)
{
    const char *folder = "/";
    str_list names = str_words(path, "/");
    VEC_EACH_POINTER(name, names) {
        folder = path_join(folder, name);
        if (!fs_is_folder(fs_host(), folder) && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set_code(error, errno);
    }
    return true;
}

bool fs_make_link(const char *path, const char *target, struct error *error)
{
    return symlink(target, path) == 0 || error_set_code(error, errno);
}

sigset_t fs_hold_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}
