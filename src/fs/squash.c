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
enum { BLOCK_SIZE = 12, COMPRESSION = 20, BYTES_USED = 40 }; /* offsets in the superblock */

/* squashfuse refers to this. The real one would put the whole program under the GPL. */
int lzo1x_decompress_safe(void);
int lzo1x_decompress_safe(void)
{
    return -1;
}

struct volume {
    sqfs squashfs;
    int failure;
};

struct member {
    struct volume *volume;
    sqfs_inode_id id;
};

/* squashfuse reads at any offset that the file system gives, and its caches use offset 0 for an
 * empty slot. So each offset is validated first. */
static bool is_in_table(sqfs *squashfs, uint64_t table, uint64_t block_at, size_t offset)
{
    sqfs_off_t place = (sqfs_off_t)(table + block_at);
    sqfs_block *block;
    return place > 0 && sqfs_md_cache(squashfs, &place, &block) == SQFS_OK && offset <= block->size;
}

static bool read_inode(sqfs *squashfs, sqfs_inode_id id, sqfs_inode *inode)
{
    enum { EMPTY_FOLDER = 3 };
    if (!is_in_table(squashfs, squashfs->sb.inode_table_start, id >> 16, id & UINT16_MAX) ||
        sqfs_inode_get(squashfs, inode, id) != SQFS_OK)
        return false;
    return !S_ISDIR(inode->base.mode) || inode->xtra.dir.dir_size <= EMPTY_FOLDER ||
           is_in_table(squashfs, squashfs->sb.directory_table_start, inode->xtra.dir.start_block,
                       inode->xtra.dir.offset);
}

static bool has_valid_offsets(sqfs *squashfs, sqfs_inode *inode)
{
    uint32_t index = inode->xtra.reg.frag_idx;
    struct squashfs_fragment_entry tail;
    size_t at = index * sizeof tail;
    size_t offset;
    size_t size;
    sqfs_block *block;
    if (!inode->xtra.reg.start_block && sqfs_blocklist_count(squashfs, inode))
        return false;
    if (index == SQUASHFS_INVALID_FRAG)
        return true;
    return index < squashfs->sb.fragments &&
           is_in_table(squashfs, squashfs->frag_table.blocks[at / SQUASHFS_METADATA_SIZE], 0,
                       at % SQUASHFS_METADATA_SIZE + sizeof tail) &&
           sqfs_frag_entry(squashfs, &tail, index) == SQFS_OK && tail.start_block &&
           sqfs_frag_block(squashfs, inode, &offset, &size, &block) == SQFS_OK &&
           bytes_has((struct bytes){block->data, block->size}, offset, size);
}

static int unpack(const struct member *member, struct fs_file *place)
{
    static unsigned char piece[PIECE];
    sqfs_inode inode;
    if (!read_inode(&member->volume->squashfs, member->id, &inode) ||
        !has_valid_offsets(&member->volume->squashfs, &inode))
        return EBADMSG;
    int code = spool_reserve(inode.xtra.reg.file_size, place);
    for (uint64_t done = 0; !code && done < inode.xtra.reg.file_size;) {
        sqfs_off_t size = PIECE;
        if (sqfs_read_range(&member->volume->squashfs, &inode, (sqfs_off_t)done, &size, piece) !=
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
    sqfs *squashfs = &volume->squashfs;
    *member = (struct member){volume, at->entry.inode};
    if (!read_inode(squashfs, member->id, &inode) ||
        S_ISDIR(inode.base.mode) != sqfs_dentry_is_dir((sqfs_dir_entry *)&at->entry))
        return false;
    mode_t mode = inode.base.mode;
    if (S_ISLNK(mode) && sqfs_readlink(squashfs, &inode, target, &size) != SQFS_OK)
        return false;
    struct tree_file file = {.mode = mode, .content = member};
    if (S_ISREG(mode))
        file.size = inode.xtra.reg.file_size;
    if (S_ISLNK(mode))
        file.link_target = str_copy(target);
    fs_tree_add(tree, str_copy(at->path), &file);
    return true;
}

struct fs *squash_open(const struct fs_file *file, uint64_t offset, struct error *error)
{
    unsigned char header[BYTES_USED + 8];
    struct bytes start = fs_read(file, offset, header, sizeof header);
    uint64_t used = bytes_u64(start, BYTES_USED);
    uint32_t block_size = bytes_u32(start, BLOCK_SIZE);
    struct volume *volume = ARENA_NEW(struct volume);
    sqfs *squashfs = &volume->squashfs;
    sqfs_traverse at;
    sqfs_err status;
    if (!used || block_size < SMALLEST_BLOCK || block_size > PIECE ||
        used > (uint64_t)file->status.st_size - offset)
        status = SQFS_ERR;
    else if (bytes_u16(start, COMPRESSION) == LZO)
        status = SQFS_BADCOMP;
    else
        status = sqfs_init(squashfs, file->descriptor, file->start + offset);
    if (status == SQFS_OK && !read_inode(squashfs, sqfs_inode_root(squashfs), &(sqfs_inode){0}))
        status = SQFS_ERR;
    if (status == SQFS_OK)
        status = sqfs_traverse_open(&at, squashfs, sqfs_inode_root(squashfs));
    struct fs *tree = NULL;
    if (status == SQFS_OK)
        tree = fs_tree(fetch);
    size_t count = 0;
    /* squashfuse's own name buffer is shorter than the length that an entry can claim. */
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
    else if (status == SQFS_BADCOMP)
        error_set(error, "its file system is compressed in a way that cuwhy cannot read");
    else
        error_set(error, "its file system is truncated, damaged or encrypted");
    return NULL;
}
