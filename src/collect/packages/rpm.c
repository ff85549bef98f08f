/* RPM's database, in its three forms: SQLite, Berkeley DB and SUSE's ndb. Each holds one header a
 * package. */
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "collect/packages/records.h"
#include "facts/table.h"

enum {
    NAME = 1000,
    VERSION = 1001,
    RELEASE = 1002,
    FOLDER_INDEXES = 1116,
    FILE_NAMES = 1117,
    FOLDER_NAMES = 1118
};

static uint32_t big_u32(struct bytes bytes, uint64_t offset)
{
    return __builtin_bswap32(bytes_u32(bytes, offset));
}

/* A header is a count, a size, 16-byte entries (tag, type, offset, count), then their data. */
static struct bytes field(struct bytes header, uint32_t tag, uint32_t *count)
{
    uint64_t data = 8 + 16 * (uint64_t)big_u32(header, 0);
    for (uint64_t at = 8; at < data && data <= header.size; at += 16)
        if (big_u32(header, at) == tag) {
            *count = big_u32(header, at + 12);
            return bytes_from(header, data + big_u32(header, at + 8));
        }
    *count = 0;
    return (struct bytes){0};
}

static const char *text_field(struct bytes header, uint32_t tag)
{
    uint32_t count;
    return str_copy(str_or(bytes_string(field(header, tag, &count), 0), ""));
}

/* Fills `texts`, for the caller to free, and returns how many there are. */
static uint32_t list_field(struct bytes header, uint32_t tag, const char ***texts)
{
    uint32_t count;
    struct bytes rest = field(header, tag, &count);
    if (count > rest.size)
        count = (uint32_t)rest.size;
    *texts = heap_alloc(count * sizeof **texts);
    for (uint32_t i = 0; i < count; i++) {
        if (!((*texts)[i] = bytes_string(rest, 0)))
            return i;
        rest = bytes_from(rest, strlen((*texts)[i]) + 1);
    }
    return count;
}

static void read_header(struct wanted_files *wanted, struct bytes header)
{
    const char **folders;
    const char **names;
    uint32_t unused;
    uint32_t folder_count = list_field(header, FOLDER_NAMES, &folders);
    uint32_t name_count = list_field(header, FILE_NAMES, &names);
    struct bytes indexes = field(header, FOLDER_INDEXES, &unused);
    for (uint32_t i = 0; i < name_count; i++) {
        uint32_t index = big_u32(indexes, 4 * (uint64_t)i);
        if (index >= folder_count || (!strstr(names[i], ".so") && !strstr(folders[index], "bin")))
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%.*s", PATH_MAX - NAME_MAX - 1, folders[index], NAME_MAX,
                 names[i]);
        struct wanted_file *file = wanted_take(wanted, path);
        if (!file)
            continue;
        file->package = package_new(
            "rpm", text_field(header, NAME),
            str_format("%s-%s", text_field(header, VERSION), text_field(header, RELEASE)));
    }
    free(folders);
    free(names);
}

static bool read_sqlite(struct wanted_files *wanted, struct bytes file)
{
    enum { WRITE_VERSION = 18, READ_VERSION = 19 };
    unsigned char *copy = (unsigned char *)file.data;
    /* In cuwhy's private copy: a database in memory cannot be in write-ahead mode. */
    if (file.size > READ_VERSION)
        copy[WRITE_VERSION] = copy[READ_VERSION] = 1;
    sqlite3 *database;
    sqlite3_stmt *query = NULL;
    int code = sqlite3_open(":memory:", &database);
    if (!code)
        code = sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    if (!code)
        code = sqlite3_deserialize(database, "main", copy, (sqlite3_int64)file.size,
                                   (sqlite3_int64)file.size, SQLITE_DESERIALIZE_READONLY);
    if (!code)
        sqlite3_prepare_v2(database, "SELECT blob FROM Packages", -1, &query, NULL);
    while ((code = sqlite3_step(query)) == SQLITE_ROW && wanted->left) {
        const unsigned char *blob = sqlite3_column_blob(query, 0);
        read_header(wanted, (struct bytes){blob, (size_t)sqlite3_column_bytes(query, 0)});
    }
    sqlite3_finalize(query);
    sqlite3_close(database);
    return code == SQLITE_ROW || code == SQLITE_DONE;
}

/* A header with files is too large for a hash page, so each is a chain of overflow pages. */
static bool read_berkeley(struct wanted_files *wanted, struct bytes file)
{
    enum {
        MAGIC = 0x061561,
        PREVIOUS = 12,
        NEXT = 16,
        LENGTH = 22,
        TYPE = 25,
        DATA = 26,
        OVERFLOW = 7
    };
    uint64_t page_size = bytes_u32(file, 20);
    if (bytes_u32(file, 12) != MAGIC || page_size < 512)
        return false;
    unsigned char *header = heap_alloc(file.size);
    uint64_t pages_left = file.size / page_size; /* a chain may loop */
    for (uint64_t first = page_size; first < file.size && wanted->left; first += page_size) {
        if (bytes_u8(file, first + TYPE) != OVERFLOW || bytes_u32(file, first + PREVIOUS))
            continue;
        size_t size = 0;
        for (uint64_t page = first; page && pages_left;
             page = bytes_u32(file, page + NEXT) * page_size, pages_left--) {
            size_t length = bytes_u16(file, page + LENGTH);
            if (length > page_size || !bytes_has(file, page + DATA, length))
                break;
            memcpy(header + size, file.data + page + DATA, length);
            size += length;
        }
        read_header(wanted, (struct bytes){header, size});
    }
    free(header);
    return true;
}

/* Pages of 16-byte slots (mark, number, block, length) lead to the headers. */
static bool read_ndb(struct wanted_files *wanted, struct bytes file)
{
    enum { PAGE = 4096, BLOCK = 16, FIRST_SLOT = 32 };
    uint64_t end = (uint64_t)bytes_u32(file, 12) * PAGE;
    for (uint64_t slot = FIRST_SLOT; slot < end && slot < file.size; slot += BLOCK) {
        struct bytes blob = bytes_from(file, (uint64_t)bytes_u32(file, slot + 8) * BLOCK);
        if (bytes_starts(blob, "BlbS"))
            read_header(wanted, bytes_from(blob, BLOCK));
    }
    return end <= file.size;
}

static bool read_database(struct wanted_files *wanted, const struct fs_file *opened)
{
    struct bytes file = fs_map(opened);
    bool is_sound;
    if (bytes_starts(file, "SQLite"))
        is_sound = read_sqlite(wanted, file);
    else if (bytes_starts(file, "RpmP"))
        is_sound = read_ndb(wanted, file);
    else
        is_sound = read_berkeley(wanted, file);
    fs_unmap(file);
    return is_sound;
}

void rpm_find_owners(struct collector *collector, struct wanted_files *wanted)
{
    TABLE_EACH(row, "rpm-databases") {
        const char *path = row_text(row, "path");
        struct fs_file file;
        if (!fs_open(collector->base, path, &file, NULL))
            continue;
        if (!read_database(wanted, &file))
            collector_add_gap(collector, path,
                              "it is damaged, so RPM's files may not be known as its own");
        fs_close(&file);
        return;
    }
}
