/* The loaded objects, read from memory: the module cannot call dlsym. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "audit.h"

enum { MOST_OBJECTS = 4096 };

static struct object objects[MOST_OBJECTS];
static size_t object_count;

/* patchelf may move the headers to where offsets and addresses differ. NULL if there is no room. */
static const ElfW(Phdr) * read_segments(const char *path, const ElfW(Ehdr) * header)
{
    static ElfW(Phdr) pool[2048];
    static size_t used;
    ElfW(Phdr) *segments = pool + used;
    if (header->e_phnum > COUNT_OF(pool) - used)
        return NULL;
    long size = (long)(header->e_phnum * sizeof *pool);
    long descriptor = SYSTEM(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long got = SYSTEM(SYS_pread64, descriptor, segments, size, header->e_phoff);
    SYSTEM(SYS_close, descriptor);
    if (got != size)
        return NULL;
    used += header->e_phnum;
    return segments;
}

/* The loader's lock is held. */
struct object *objects_add(const struct link_map *map, const ElfW(Phdr) * segments, size_t count)
{
    const ElfW(Ehdr) *header = system_pointer(map->l_addr);
    if (!segments && system_can_read(map->l_addr) && text_after((const char *)header, ELFMAG)) {
        segments = system_pointer(map->l_addr + header->e_phoff);
        count = header->e_phnum;
        if (header->e_phoff + count * sizeof *segments > 4096)
            segments = read_segments(map->l_name, header);
    }
    size_t at = 0;
    while (at < object_count && objects[at].map)
        at++;
    if (at == MOST_OBJECTS) {
        write_remove_mark(RECORD_WITHIN_LIMITS);
        return NULL;
    }
    if (!segments)
        count = 0;
    struct object added = {map, segments, count, calls_library_of(map->l_name)};
    added.relocations = object_table(&added, DT_RELA);
    if (added.relocations)
        added.relocation_count = object_tag(&added, DT_RELASZ) / sizeof *added.relocations;
    objects[at] = added;
    __atomic_store_n(&object_count, object_count + (at == object_count), __ATOMIC_RELEASE);
    return &objects[at];
}

struct object *objects_at(size_t index)
{
    if (index >= __atomic_load_n(&object_count, __ATOMIC_ACQUIRE))
        return NULL;
    return &objects[index];
}

struct object *objects_holding(uintptr_t address)
{
    struct object *nearest = NULL;
    uintptr_t nearest_base = 0;
    struct object *object;
    for (size_t i = 0; (object = objects_at(i)); i++) {
        const struct link_map *map = object->map;
        if (map && map->l_addr <= address && (!nearest || map->l_addr > nearest_base)) {
            nearest = object;
            nearest_base = map->l_addr;
        }
    }
    return nearest;
}

const char *object_path(const struct object *object)
{
    const struct link_map *map = NULL;
    if (object)
        map = object->map;
    if (map && *map->l_name)
        return map->l_name;
    return program_path;
}

const ElfW(Phdr) * object_segment(const struct object *object, unsigned type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

uintptr_t object_tag(const struct object *object, long tag)
{
    for (const ElfW(Dyn) *entry = object->map->l_ld; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these addresses in most objects, but not in all. */
void *object_table(const struct object *object, long tag)
{
    uintptr_t address = object_tag(object, tag);
    if (address && address < object->map->l_addr)
        address += object->map->l_addr;
    return system_pointer(address);
}

static const ElfW(Sym) * if_named(const struct object *object, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)object_table(object, DT_SYMTAB) + index;
    const char *strings = object_table(object, DT_STRTAB);
    if (symbol->st_shndx == SHN_UNDEF || !text_equal(strings + symbol->st_name, name))
        return NULL;
    return symbol;
}

const ElfW(Sym) * object_definition(const struct object *object, const char *name)
{
    const uint32_t *gnu = object_table(object, DT_GNU_HASH);
    const uint32_t *sysv = object_table(object, DT_HASH);
    const ElfW(Sym) *symbol = NULL;
    if (!gnu || !gnu[0]) {
        for (size_t i = 1; sysv && i < sysv[1] && !symbol; i++)
            symbol = if_named(object, i, name);
        return symbol;
    }
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2];
    for (uint32_t i = buckets[hash % gnu[0]]; i; i++) {
        symbol = if_named(object, i, name);
        if (symbol || buckets[gnu[0] + i - gnu[1]] & 1) /* the low bit ends a chain */
            break;
    }
    return symbol;
}

bool object_write(const struct object *object, uintptr_t *place, uintptr_t value)
{
    const ElfW(Phdr) *guard = object_segment(object, PT_GNU_RELRO);
    uintptr_t page = (uintptr_t)place & -page_size;
    uintptr_t start = 0;
    if (guard)
        start = object->map->l_addr + guard->p_vaddr;
    bool is_guarded =
        guard && page >= (start & -page_size) && page < ((start + guard->p_memsz) & -page_size);
    if (is_guarded && SYSTEM(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    *place = value;
    if (is_guarded)
        SYSTEM(SYS_mprotect, page, page_size, PROT_READ);
    return true;
}

static size_t count_symbols(const struct object *object)
{
    const uint32_t *gnu = object_table(object, DT_GNU_HASH);
    const uint32_t *sysv = object_table(object, DT_HASH);
    if (sysv)
        return sysv[1];
    if (!gnu)
        return 0;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2];
    uint32_t last = 0;
    for (uint32_t i = 0; i < gnu[0]; i++)
        if (buckets[i] > last)
            last = buckets[i];
    while (last && !(buckets[gnu[0] + last - gnu[1]] & 1))
        last++;
    return last + 1;
}

bool object_exports_tls(const struct object *object)
{
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    for (size_t i = count_symbols(object); i--;)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_TLS && symbols[i].st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(symbols[i].st_info) != STB_LOCAL)
            return true;
    return false;
}

void *object_export(const struct object *object, const char *name)
{
    if (!object || !object->map)
        return NULL;
    const ElfW(Sym) *symbol = object_definition(object, name);
    if (!symbol)
        return NULL;
    return system_pointer(object->map->l_addr + symbol->st_value);
}

static const char *symbol_of(const struct object *object, const ElfW(Rela) * entry)
{
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    return (const char *)object_table(object, DT_STRTAB) +
           symbols[ELF64_R_SYM(entry->r_info)].st_name;
}

const ElfW(Rela) * object_import(const struct object *object, size_t *at, const char **name)
{
    const ElfW(Rela) *table = object_table(object, DT_JMPREL);
    if (!table || *at >= object_tag(object, DT_PLTRELSZ) / sizeof *table)
        return NULL;
    *name = symbol_of(object, &table[*at]);
    return &table[(*at)++];
}

const ElfW(Rela) *
    object_relocation(const struct object *object, unsigned type, size_t *at, const char **name)
{
    if (!*at)
        *at = object_tag(object, DT_RELACOUNT);
    while (*at < object->relocation_count) {
        const ElfW(Rela) *entry = &object->relocations[(*at)++];
        if (ELF64_R_TYPE(entry->r_info) != type)
            continue;
        *name = symbol_of(object, entry);
        return entry;
    }
    return NULL;
}
