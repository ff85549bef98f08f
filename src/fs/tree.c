#include "fs/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "base/arena.h"
#include "base/map.h"
#include "fs/backend.h"

struct inode {
    struct tree_file file;
    ino_t number;
    bool was_fetched;
    int descriptor, failure;
    struct map by_name; /* for a folder */
    str_list names;
};

struct tree_fs {
    struct fs fs;
    tree_fetcher *fetch;
    struct inode *top;
};

static struct inode *new_inode(const struct tree_file *file)
{
    static ino_t count; /* unique across trees, since they share one device number */
    struct inode *inode = ARENA_NEW(struct inode);
    *inode = (struct inode){.file = *file, .number = ++count};
    return inode;
}

static struct inode *new_folder(void)
{
    return new_inode(&(struct tree_file){.mode = S_IFDIR | 0755});
}

static struct inode *find(struct fs *fs, const char *path)
{
    struct inode *inode = ((struct tree_fs *)fs)->top;
    str_list names = str_words(path, "/");
    VEC_EACH_POINTER(name, names)
        inode = inode ? map_get(&inode->by_name, name) : NULL;
    return inode;
}

static int tree_lstat(struct fs *fs, const char *path, struct stat *status)
{
    const struct inode *inode = find(fs, path);
    if (!inode)
        return ENOENT;
    *status = (struct stat){.st_dev = (dev_t)-1,
                            .st_ino = inode->number,
                            .st_mode = inode->file.mode,
                            .st_size = (off_t)(inode->file.size & INT64_MAX)};
    return 0;
}

static int tree_read_link(struct fs *fs, const char *path, const char **target)
{
    const struct inode *inode = find(fs, path);
    if (!inode || !inode->file.link_target)
        return EINVAL;
    *target = inode->file.link_target;
    return 0;
}

static int tree_list(struct fs *fs, const char *path, fs_visitor *visit, void *context)
{
    const struct inode *folder = find(fs, path);
    if (!folder)
        return ENOENT;
    VEC_EACH_POINTER(name, folder->names) {
        const struct inode *inode = map_get(&folder->by_name, name);
        visit(name, (unsigned char)IFTODT(inode->file.mode), context);
    }
    return 0;
}

static int tree_open(struct fs *fs, const char *path, int *descriptor)
{
    struct inode *inode = find(fs, path);
    if (!inode)
        return ENOENT;
    if (!inode->was_fetched)
        inode->failure = ((struct tree_fs *)fs)->fetch(inode->file.content, &inode->descriptor);
    inode->was_fetched = true;
    if (inode->failure)
        return inode->failure;
    *descriptor = fcntl(inode->descriptor, F_DUPFD_CLOEXEC, 0);
    return *descriptor >= 0 ? 0 : errno;
}

struct fs *fs_tree(tree_fetcher *fetch)
{
    static const struct fs_backend backend = {tree_lstat, tree_read_link, tree_list, tree_open};
    struct tree_fs *tree = ARENA_NEW(struct tree_fs);
    *tree = (struct tree_fs){{&backend, false}, fetch, new_folder()};
    return &tree->fs;
}

static void link_in(struct inode *folder, const char *name, struct inode *inode)
{
    if (!map_get(&folder->by_name, name))
        VEC_PUSH(folder->names, name);
    map_put(&folder->by_name, name, inode);
}

static str_list steps_to(const char *name)
{
    str_list steps = {0};
    str_list words = str_words(name, "/");
    VEC_EACH_POINTER(word, words) {
        if (str_equal(word, ".."))
            steps.count -= steps.count > 0;
        else if (!str_equal(word, "."))
            VEC_PUSH(steps, word);
    }
    return steps;
}

void fs_tree_add(struct fs *tree, const char *name, const struct tree_file *file)
{
    struct inode *folder = ((struct tree_fs *)tree)->top;
    str_list steps = steps_to(name);
    VEC_EACH(step, steps) {
        struct inode *next = map_get(&folder->by_name, *step);
        if (step == VEC_LAST(steps) && !S_ISDIR(file->mode))
            next = new_inode(file);
        else if (!next || !S_ISDIR(next->file.mode))
            next = new_folder();
        link_in(folder, *step, next);
        folder = next;
    }
}
