/* Zip archives: jars and wheels. Entries are unpacked into memory, never onto a disk. */
#pragma once

#include "fs/fs.h"

enum { ZIP_MOST_ENTRIES = 1000000, ZIP_LARGEST_ENTRY_GIB = 4, ZIP_MOST_UNPACKED_GIB = 12 };

struct zip;

struct zip_entry {
    struct zip *zip;
    const char *name;
    uint64_t size, packed_size, place;
    uint32_t checksum;
    uint16_t method, mode;
};
typedef VEC(struct zip_entry) zip_entry_list;

/* Whether the file starts like a zip archive. */
bool zip_has_magic(struct fs *fs, const char *path);
struct zip *zip_open(struct fs *fs, const char *path, struct error *error);
struct zip *zip_open_nested(const struct zip_entry *entry, struct error *error);
zip_entry_list zip_entries(const struct zip *zip);
/* The entry, terminated, for the caller to free; `data` is NULL if it is damaged or over `limit`.
 */
struct bytes zip_load(const struct zip_entry *entry, size_t limit);
/* A view of the entries whose names `wants` accepts; NULL accepts all. */
struct fs *zip_view(const struct zip *zip, bool (*wants)(const char *name));
