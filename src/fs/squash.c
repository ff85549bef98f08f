#include "fs/squash.h"

#include <errno.h>
#include <limits.h>
#include <squashfuse/squashfuse.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "fs/spool.h"
#include "fs/tar.h"
#include "fs/tree.h"

enum { PIECE = 1 << 20, SMALLEST_BLOCK = 4096, LZO = 3 };
enum { BLOCK_SIZE = 12, COMPRESSION = 20, BYTES_USED = 40 }; /* places in the header */

/* squashfuse refers to this. The real one would put the whole program under the GPL. */
int lzo1x_decompress_safe(void);
int lzo1x_decompress_safe(void)
{
    return -1;
}

struct volume {
    sqfs image;
    int failure;
};

struct member {
    struct volume *volume;
    sqfs_inode_id id;
};

/* squashfuse reads wherever the image points, and its caches take place 0 for an empty slot. So
 * each place is tested first. */
static bool is_in_table(sqfs *image, uint64_t table, uint64_t block_at, size_t offset)
{
    sqfs_off_t place = (sqfs_off_t)(table + block_at);
    sqfs_block *block;
    return place > 0 && sqfs_md_cache(image, &place, &block) == SQFS_OK && offset <= block->size;
}

static bool read_inode(sqfs *image, sqfs_inode_id id, sqfs_inode *inode)
{
    enum { EMPTY_FOLDER = 3 };
    if (!is_in_table(image, image->sb.inode_table_start, id >> 16, id & UINT16_MAX) ||
        sqfs_inode_get(image, inode, id) != SQFS_OK)
        return false;
    return !S_ISDIR(inode->base.mode) || inode->xtra.dir.dir_size <= EMPTY_FOLDER ||
           is_in_table(image, image->sb.directory_table_start, inode->xtra.dir.start_block,
                       inode->xtra.dir.offset);
}

static bool has_sound_places(sqfs *image, sqfs_inode *inode)
{
    uint32_t index = inode->xtra.reg.frag_idx;
    struct squashfs_fragment_entry tail;
    size_t at = index * sizeof tail;
    size_t offset;
    size_t size;
    sqfs_block *block;
    if (!inode->xtra.reg.start_block && sqfs_blocklist_count(image, inode))
        return false;
    if (index == SQUASHFS_INVALID_FRAG)
        return true;
    return index < image->sb.fragments &&
           is_in_table(image, image->frag_table.blocks[at / SQUASHFS_METADATA_SIZE], 0,
                       at % SQUASHFS_METADATA_SIZE + sizeof tail) &&
           sqfs_frag_entry(image, &tail, index) == SQFS_OK && tail.start_block &&
           sqfs_frag_block(image, inode, &offset, &size, &block) == SQFS_OK &&
           bytes_has((struct bytes){block->data, block->size}, offset, size);
}

static int unpack(const struct member *member, struct fs_file *place)
{
    static unsigned char piece[PIECE];
    sqfs_inode inode;
    if (!read_inode(&member->volume->image, member->id, &inode) ||
        !has_sound_places(&member->volume->image, &inode))
        return EBADMSG;
    int code = spool_reserve(inode.xtra.reg.file_size, place);
    for (uint64_t done = 0; !code && done < inode.xtra.reg.file_size;) {
        sqfs_off_t size = PIECE;
        if (sqfs_read_range(&member->volume->image, &inode, (sqfs_off_t)done, &size, piece) !=
                SQFS_OK ||
            size <= 0)
            return EBADMSG;
        code = spool_write(place, done, (struct bytes){piece, (size_t)size});
        done += (uint64_t)size;
    }
    if (code) { /* it would otherwise be judged as damaged */
        fprintf(stderr, "cuwhy: cannot check the image: %s\n", spool_describe(code));
        exit(2);
    }
    return 0;
}

/* A read that fails leaves an empty block in squashfuse's cache, and the next would crash on it. */
static int fetch(void *content, struct fs_file *place)
{
    const struct member *member = content;
    if (!member->volume->failure)
        member->volume->failure = unpack(member, place);
    return member->volume->failure;
}

static bool add_entry(struct fs *tree, struct volume *volume, const sqfs_traverse *at)
{
    struct member *member = ARENA_NEW(struct member);
    sqfs_inode inode;
    char target[PATH_MAX];
    size_t size = sizeof target;
    sqfs *image = &volume->image;
    *member = (struct member){volume, at->entry.inode};
    if (!read_inode(image, member->id, &inode) ||
        S_ISDIR(inode.base.mode) != sqfs_dentry_is_dir((sqfs_dir_entry *)&at->entry))
        return false;
    mode_t mode = inode.base.mode;
    if (S_ISLNK(mode) && sqfs_readlink(image, &inode, target, &size) != SQFS_OK)
        return false;
    fs_tree_add(tree, str_copy(at->path),
                &(struct tree_file){mode, S_ISREG(mode) ? inode.xtra.reg.file_size : 0,
                                    S_ISLNK(mode) ? str_copy(target) : NULL, member});
    return true;
}

struct fs *squash_open(const struct fs_file *file, uint64_t offset, struct error *error)
{
    unsigned char header[BYTES_USED + 8];
    struct bytes start = fs_read(file, offset, header, sizeof header);
    uint64_t used = bytes_u64(start, BYTES_USED);
    uint32_t block_size = bytes_u32(start, BLOCK_SIZE);
    struct volume *volume = ARENA_NEW(struct volume);
    sqfs *image = &volume->image;
    sqfs_traverse at;
    sqfs_err status = !used || block_size < SMALLEST_BLOCK || block_size > PIECE ||
                              used > (uint64_t)file->status.st_size - offset
                          ? SQFS_ERR
                      : bytes_u16(start, COMPRESSION) == LZO
                          ? SQFS_BADCOMP
                          : sqfs_init(image, file->descriptor, file->start + offset);
    if (status == SQFS_OK && !read_inode(image, sqfs_inode_root(image), &(sqfs_inode){0}))
        status = SQFS_ERR;
    if (status == SQFS_OK)
        status = sqfs_traverse_open(&at, image, sqfs_inode_root(image));
    struct fs *tree = status == SQFS_OK ? fs_tree(fetch) : NULL;
    size_t count = 0;
    /* Its own room for a name is smaller than the length that an image can state. */
    sqfs_dentry_init(&at.entry, arena_alloc(UINT16_MAX + 2));
    while (tree && status == SQFS_OK && sqfs_traverse_next(&at, &status))
        if ((count += !at.dir_end) > TAR_MOST_MEMBERS || at.path_size > PATH_MAX ||
            (!at.dir_end && !add_entry(tree, volume, &at)))
            status = SQFS_ERR;
    if (tree)
        sqfs_traverse_close(&at);
    if (status == SQFS_OK)
        return tree;
    if (count > TAR_MOST_MEMBERS)
        error_set(error, "it has more than %d files, which is cuwhy's limit", TAR_MOST_MEMBERS);
    else
        error_set(error, "its file system is %s",
                  status == SQFS_BADCOMP ? "packed in a way that cuwhy cannot read"
                                         : "cut short, damaged or encrypted");
    return NULL;
}
