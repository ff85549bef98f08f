/* Headers are read with pread: mapping the section would make a library's gigabyte resident. */
#include "binary/fatbin.h"

#include <inttypes.h>
#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/arena.h"

#define CONTAINER_MAGIC 0xBA55ED50U

enum {
    CONTAINER_HEADER = 16,
    ENTRY_HEADER = 64,
    SHORTEST_ENTRY_HEADER = 48,
    MOST_PADDING = 4096,
    LARGEST_UNPACKED = 8 << 20,
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_A = 0x100000, FLAG_F = 0x200000 };

static bool damaged(struct fatbin_walk *walk, uint64_t offset)
{
    walk->damage = str_format("its fatbin cannot be read past byte %" PRIu64, offset);
    walk->left.size = 0;
    return false;
}

static void skip(struct elf_extent *extent, uint64_t size)
{
    extent->offset += size;
    extent->size -= size;
}

static void add_entry(struct fatbin_walk *walk, struct bytes header, struct elf_extent payload)
{
    unsigned kind = bytes_u16(header, 0);
    uint64_t flags = bytes_u64(header, 40);
    if (kind != KIND_PTX && kind != KIND_CUBIN && kind != KIND_LTO)
        return;
    struct fatbin_entry *entry = &walk->entries[walk->entry_count++];
    *entry = (struct fatbin_entry){.minor = bytes_u16(header, 24),
                                   .major = bytes_u16(header, 26),
                                   .payload = payload,
                                   .full_size = payload.size};
    entry->target.sm = bytes_u16(header, 28);
    if (kind == KIND_PTX)
        entry->target.kind = CODE_PTX;
    else if (kind == KIND_LTO)
        entry->target.kind = CODE_LTO;
    if (flags & FLAG_A)
        entry->target.variant = 'a';
    else if (flags & FLAG_F)
        entry->target.variant = 'f';
    if (flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        entry->packing = flags & FLAG_ZSTD ? PACKED_ZSTD : PACKED_LZ4;
        entry->full_size = bytes_u64(header, 56);
        if (bytes_u32(header, 16) <= payload.size)
            entry->payload.size = bytes_u32(header, 16);
    }
}

/* `header` holds the first entry's header, which the caller has read. */
static bool read_entries(struct fatbin_walk *walk, struct elf_extent body, struct bytes header)
{
    unsigned char buffer[ENTRY_HEADER];
    walk->entry_count = 0;
    while (body.size) {
        uint64_t header_size = bytes_u32(header, 4);
        uint64_t payload_size = bytes_u64(header, 8);
        if (header.size < SHORTEST_ENTRY_HEADER || header_size < SHORTEST_ENTRY_HEADER ||
            header_size > body.size || payload_size > body.size - header_size)
            return damaged(walk, body.offset);
        if (walk->entry_count == FATBIN_MOST_ENTRIES)
            walk->damage = str_format(
                "its fatbin has more than %d targets for one unit, which is cuwhy's limit",
                FATBIN_MOST_ENTRIES);
        if (walk->damage) {
            walk->left.size = 0;
            return false;
        }
        add_entry(walk, header, (struct elf_extent){body.offset + header_size, payload_size});
        skip(&body, header_size + payload_size);
        if (body.size)
            header = fs_read(walk->file, body.offset, buffer, sizeof buffer);
    }
    return true;
}

bool fatbin_next(struct fatbin_walk *walk)
{
    unsigned char buffer[CONTAINER_HEADER + ENTRY_HEADER];
    for (unsigned padding = 0; walk->left.size >= CONTAINER_HEADER; padding += 8) {
        struct bytes header = fs_read(walk->file, walk->left.offset, buffer, sizeof buffer);
        /* Compilers other than nvcc align each container more widely. */
        if (header.size >= 8 && !bytes_u64(header, 0) && padding < MOST_PADDING) {
            skip(&walk->left, 8);
            continue;
        }
        struct elf_extent body = {walk->left.offset + CONTAINER_HEADER, bytes_u64(header, 8)};
        if (bytes_u32(header, 0) != CONTAINER_MAGIC || bytes_u16(header, 6) != CONTAINER_HEADER ||
            body.size > walk->left.size - CONTAINER_HEADER)
            return damaged(walk, walk->left.offset);
        skip(&walk->left, CONTAINER_HEADER + body.size);
        uint64_t misalignment = -body.size % 8;
        if (misalignment <= walk->left.size)
            skip(&walk->left, misalignment);
        return read_entries(walk, body, bytes_from(header, CONTAINER_HEADER));
    }
    return false;
}

/* Making a context costs more than unpacking a small entry. */
static ZSTD_DCtx *zstd_context(void)
{
    static ZSTD_DCtx *context;
    if (!context)
        context = ZSTD_createDCtx();
    return context;
}

struct bytes fatbin_unpack(const struct fs_file *file, const struct fatbin_entry *entry)
{
    if (entry->full_size > LARGEST_UNPACKED || entry->payload.size > LARGEST_UNPACKED)
        return (struct bytes){0};
    char *stored = heap_alloc(entry->payload.size);
    struct bytes packed = fs_read(file, entry->payload.offset, stored, entry->payload.size);
    if (entry->packing == PACKED_NOT)
        return packed;
    char *full = heap_alloc(entry->full_size);
    size_t size;
    if (entry->packing == PACKED_ZSTD)
        size = ZSTD_decompressDCtx(zstd_context(), full, entry->full_size, stored, packed.size);
    else
        size = (size_t)LZ4_decompress_safe(stored, full, (int)packed.size, (int)entry->full_size);
    free(stored);
    if (size <= entry->full_size) /* both report errors as huge sizes */
        return (struct bytes){(unsigned char *)full, size};
    free(full);
    return (struct bytes){0};
}
