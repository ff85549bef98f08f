#include "fs/zip.h"

#include <errno.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "fs/tree.h"

enum { WINDOW = 8192, PIECE = 1 << 16, MADE_ON_UNIX = 3 };

struct zip {
    struct fs_file file;
    uint64_t size, position;
    /* minizip reads its headers a byte at a time. */
    unsigned char window[WINDOW];
    uint64_t window_start, window_size;
    unzFile reader;
    zip_entry_list entries;
};

static voidpf on_open(voidpf zip, const void *name, int mode)
{
    (void)name, (void)mode;
    return zip;
}

static uLong on_read(voidpf unused, voidpf stream, void *buffer, uLong size)
{
    struct zip *zip = stream;
    (void)unused;
    uint64_t left = zip->position < zip->size ? zip->size - zip->position : 0;
    size = size < left ? size : left;
    if (size > WINDOW) {
        size = fs_read(&zip->file, zip->position, buffer, size).size;
    } else {
        if (zip->position < zip->window_start ||
            zip->position + size > zip->window_start + zip->window_size) {
            zip->window_start = zip->position;
            zip->window_size = fs_read(&zip->file, zip->position, zip->window, WINDOW).size;
            size = size < zip->window_size ? size : zip->window_size;
        }
        memcpy(buffer, zip->window + (zip->position - zip->window_start), size);
    }
    zip->position += size;
    return size;
}

static ZPOS64_T on_tell(voidpf unused, voidpf stream)
{
    (void)unused;
    return ((struct zip *)stream)->position;
}

static long on_seek(voidpf unused, voidpf stream, ZPOS64_T offset, int origin)
{
    struct zip *zip = stream;
    (void)unused;
    if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_END ? zip->size : zip->position;
    zip->position = offset;
    return 0;
}

static int on_end(voidpf unused, voidpf stream)
{
    (void)unused, (void)stream;
    return 0;
}

static bool list_entries(struct zip *zip, struct error *error)
{
    int code = unzGoToFirstFile(zip->reader);
    unz_global_info64 whole;
    if (unzGetGlobalInfo64(zip->reader, &whole) == UNZ_OK && !whole.number_entry)
        return true;
    for (; code == UNZ_OK; code = unzGoToNextFile(zip->reader)) {
        char name[PATH_MAX] = "";
        unz_file_info64 info;
        unz64_file_pos at;
        if (zip->entries.count == ZIP_MOST_ENTRIES)
            return error_set(error, "it has more than %d entries, which is cuwhy's limit",
                             ZIP_MOST_ENTRIES);
        if (unzGetCurrentFileInfo64(zip->reader, &info, name, sizeof name - 1, NULL, 0, NULL, 0) !=
                UNZ_OK ||
            unzGetFilePos64(zip->reader, &at) != UNZ_OK)
            break;
        VEC_PUSH(zip->entries, (struct zip_entry){zip, str_copy(name), info.uncompressed_size,
                                                  at.pos_in_zip_directory, at.num_of_file,
                                                  info.version >> 8 == MADE_ON_UNIX
                                                      ? (unsigned)(info.external_fa >> 16)
                                                      : 0});
    }
    /* minizip takes a count of exactly 65,535 to mean "unknown", and reads on. */
    return code == UNZ_END_OF_LIST_OF_FILE || zip->entries.count >= whole.number_entry ||
           error_set(error, "its list of entries is damaged");
}

static struct zip *open_range(struct fs_file file, uint64_t size, struct error *error)
{
    struct zip *zip = ARENA_NEW(struct zip);
    zip->file = file;
    zip->size = size;
    zlib_filefunc64_def calls = {on_open, on_read, NULL, on_tell, on_seek, on_end, on_end, zip};
    zip->reader = unzOpen2_64("", &calls);
    if (!zip->reader) {
        char start[2];
        error_set(error, "%s",
                  !size ? "it is empty"
                  : bytes_starts(fs_read(&file, 0, start, sizeof start), "PK")
                      ? "it is cut short or damaged: its list of entries is missing"
                      : "it is not a zip archive");
        return NULL;
    }
    return list_entries(zip, error) ? zip : NULL;
}

bool zip_has_mark(struct fs *fs, const char *path)
{
    struct bytes start = fs_read_all(fs, path, 4);
    return bytes_starts(start, "PK\3\4") || bytes_starts(start, "PK\5\6");
}

struct zip *zip_open(struct fs *fs, const char *path, struct error *error)
{
    struct fs_file file;
    if (!fs_open(fs, path, &file, error))
        return NULL;
    struct zip *zip = open_range(file, (uint64_t)file.status.st_size, error);
    if (!zip)
        fs_close(&file);
    return zip;
}

zip_entry_list zip_entries(const struct zip *zip)
{
    return zip->entries;
}

static bool start_entry(const struct zip_entry *entry, int *method)
{
    unz64_file_pos at = {entry->place, entry->number};
    unzFile reader = entry->zip->reader;
    return unzGoToFilePos64(reader, &at) == UNZ_OK &&
           unzOpenCurrentFile2(reader, method, NULL, 0) == UNZ_OK;
}

/* False when the checksum is wrong, or the entry was shorter than it claims. */
static bool end_entry(const struct zip_entry *entry, uint64_t size)
{
    return unzCloseCurrentFile(entry->zip->reader) == UNZ_OK && size == entry->size;
}

struct bytes zip_load(const struct zip_entry *entry, size_t limit)
{
    if (entry->size > limit || !start_entry(entry, NULL))
        return (struct bytes){0};
    unsigned char *buffer = heap_alloc(entry->size + 1);
    int got = unzReadCurrentFile(entry->zip->reader, buffer, (unsigned)entry->size);
    buffer[entry->size] = '\0';
    if (end_entry(entry, (uint64_t)got))
        return (struct bytes){buffer, entry->size};
    free(buffer);
    return (struct bytes){0};
}

static int copy_out(const struct zip_entry *entry, int descriptor)
{
    static const char zeros[PIECE];
    char piece[PIECE];
    uint64_t done = 0;
    int code = ftruncate(descriptor, (off_t)entry->size) == 0 ? 0 : errno;
    for (int got; !code && (got = unzReadCurrentFile(entry->zip->reader, piece, PIECE)) > 0;
         done += (uint64_t)got)
        /* A hole costs no memory. */
        if (memcmp(piece, zeros, (size_t)got) != 0 &&
            pwrite(descriptor, piece, (size_t)got, (off_t)done) != got)
            code = ENOMEM;
    return end_entry(entry, done) || code ? code : EBADMSG;
}

static int unpack(void *content, int *descriptor)
{
    static uint64_t unpacked;
    const struct zip_entry *entry = content;
    if (entry->size > (uint64_t)ZIP_LARGEST_ENTRY_GIB << 30 ||
        unpacked + entry->size > (uint64_t)ZIP_MOST_UNPACKED_GIB << 30)
        return EFBIG;
    if (!start_entry(entry, NULL))
        return EBADMSG;
    unpacked += entry->size;
    *descriptor = memfd_create("cuwhy-entry", MFD_CLOEXEC);
    if (*descriptor < 0)
        return errno;
    int code = copy_out(entry, *descriptor);
    if (code)
        close(*descriptor);
    return code;
}

struct zip *zip_open_nested(const struct zip_entry *entry, struct error *error)
{
    int method = Z_DEFLATED;
    struct fs_file file = entry->zip->file;
    if (start_entry(entry, &method)) {
        file.start += unzGetCurrentFileZStreamPos64(entry->zip->reader);
        unzCloseCurrentFile(entry->zip->reader);
    }
    if (method == 0) /* stored, so it is read in place */
        return open_range(file, entry->size, error);
    file.start = 0;
    int code = unpack((void *)entry, &file.descriptor);
    return !code || error_set_code(error, code) ? open_range(file, entry->size, error) : NULL;
}

struct fs *zip_view(const struct zip *zip, bool (*wants)(const char *name))
{
    struct fs *tree = fs_tree(unpack);
    VEC_EACH(entry, zip->entries) {
        if (str_ends(entry->name, "/") || (wants && !wants(entry->name)))
            continue;
        struct tree_file file = {S_IFREG | 0755, entry->size, NULL, entry};
        struct bytes target = S_ISLNK(entry->mode) ? zip_load(entry, PATH_MAX) : (struct bytes){0};
        if (target.data)
            file = (struct tree_file){S_IFLNK | 0777, 0, str_copy((const char *)target.data), NULL};
        free((void *)target.data);
        fs_tree_add(tree, entry->name, &file);
    }
    return tree;
}
