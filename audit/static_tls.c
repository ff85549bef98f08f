/* With any audit module, glibc sets static TLS aside before it has loaded the program's libraries.
 * Those that need some then take it from the small surplus that is meant for dlopen, and the others
 * get none. This gives them what they would have had, and leaves dlopen as much as it has alone. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "audit.h"

/* From glibc's dl-tls.c. Loaders that have the tunable add a namespace's share for the module. */
enum { PLAIN_SURPLUS = 1664, MODULE_SHARE = 288 };

/* The loader refuses TLS that is aligned more strictly than a thread's control block. */
#if defined(__x86_64__)
enum { FIXED_OFFSET = R_X86_64_TPOFF64, DESCRIPTOR = R_X86_64_TLSDESC };
enum { OLD_ALIGNMENT = 32, NEW_ALIGNMENT = 64 };
#else
enum { FIXED_OFFSET = R_AARCH64_TLS_TPREL, DESCRIPTOR = R_AARCH64_TLSDESC };
enum { OLD_ALIGNMENT = 16, NEW_ALIGNMENT = 16 };
#endif

static bool has_started;
static size_t used_at_start, used_by_dlopen;

static bool loader_has_tunable(void)
{
    static bool is_known, has;
    const struct object *loader = objects_at(1);
    for (size_t i = 0; !is_known && loader && i < loader->segment_count; i++) {
        const ElfW(Phdr) *segment = &loader->segments[i];
        const char *start = system_pointer(loader->map->l_addr + segment->p_vaddr);
        for (size_t at = 0;
             !has && segment->p_type == PT_LOAD && at + sizeof TLS_TUNABLE <= segment->p_filesz;
             at++)
            has = start[at] == TLS_TUNABLE[0] && text_after(start + at, TLS_TUNABLE);
    }
    is_known = true;
    return has;
}

static size_t size_of(const struct object *object)
{
    const ElfW(Phdr) *tls = object_segment(object, PT_TLS);
    return tls->p_memsz + tls->p_align;
}

static bool is_aligned_to_fit(const struct object *object)
{
    size_t alignment = object_segment(object, PT_TLS)->p_align;
    const ElfW(Phdr) *programs = object_segment(objects_at(0), PT_TLS);
    return alignment <= OLD_ALIGNMENT || (programs && alignment <= programs->p_align) ||
           (alignment <= NEW_ALIGNMENT && loader_has_tunable());
}

static size_t surplus_alone(void)
{
    if (!loader_has_tunable())
        return PLAIN_SURPLUS;
    return PLAIN_SURPLUS - TLS_TUNABLE_DEFAULT + restart_users_tunable();
}

/* Whether the start-up can take this much and leave dlopen its room. It may start again for it. */
static bool make_room(size_t size, bool is_vital)
{
    if (size <= MODULE_SHARE + restart_reserve())
        return true;
    if (loader_has_tunable() && (is_vital || !restart_would_show()))
        restart_with_reserve(size - MODULE_SHARE);
    return false;
}

static ElfW(Dyn) * dynamic_entry(const struct object *object, long tag)
{
    ElfW(Dyn) *entry = object->map->l_ld;
    while (entry->d_tag != tag)
        entry++;
    return entry;
}

static bool can_pin(const struct object *object)
{
    const ElfW(Phdr) *dynamic = object_segment(object, PT_DYNAMIC);
    uintptr_t calls_at = (uintptr_t)object_table(object, DT_JMPREL);
    /* The loader would bind every call at once if the copy took their table in. */
    return dynamic && dynamic->p_flags & PF_W && object->relocation_count &&
           calls_at - (uintptr_t)object->relocations >=
               object->relocation_count * sizeof *object->relocations;
}

/* The loader makes a library's TLS static only for a relocation that asks for its offset. So it
 * gets a copy of the library's relocations with one of those added. */
static void pin(struct object *object)
{
    static uintptr_t unread;
    size_t count = object->relocation_count;
    long address = SYSTEM(SYS_mmap, 0, (count + 1) * sizeof(ElfW(Rela)), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1);
    if (address < 0)
        return;
    ElfW(Rela) *copy = system_pointer((uintptr_t)address);
    for (size_t i = 0; i < count; i++)
        copy[i] = object->relocations[i];
    copy[count] =
        (ElfW(Rela)){(uintptr_t)&unread - object->map->l_addr, ELF64_R_INFO(0, FIXED_OFFSET), 0};
    dynamic_entry(object, DT_RELA)->d_un.d_ptr += (uintptr_t)copy - (uintptr_t)object->relocations;
    dynamic_entry(object, DT_RELASZ)->d_un.d_val += sizeof *copy;
    object->pinning = copy;
}

static void unpin(struct object *object)
{
    ElfW(Dyn) *table = dynamic_entry(object, DT_RELA);
    ElfW(Dyn) *size = dynamic_entry(object, DT_RELASZ);
    size_t mapped = size->d_un.d_val;
    uintptr_t moved_by = (uintptr_t)object->pinning - (uintptr_t)object->relocations;
    object_write(object, &size->d_un.d_val, mapped - sizeof(ElfW(Rela)));
    if (object_write(object, &table->d_un.d_ptr, table->d_un.d_ptr - moved_by))
        SYSTEM(SYS_munmap, object->pinning, mapped);
    object->pinning = NULL;
}

/* The program does not start unless this library's TLS is static. */
static void require_at_start(const struct object *object)
{
    used_at_start += size_of(object);
    if (is_aligned_to_fit(object)) {
        if (make_room(used_at_start, false))
            return;
        size_t room = surplus_alone();
        if (loader_has_tunable())
            room += MODULE_SHARE + restart_reserve();
        if (used_at_start <= room)
            return;
        make_room(used_at_start, true);
    }
    restart_untraced(object->map->l_name);
    WRITE("cramped", object->map->l_name);
}

/* Too late to start again. If this dlopen fails and would not alone, cuwhy must know. */
static void require_later(const struct object *object)
{
    bool is_as_alone = used_at_start <= MODULE_SHARE && loader_has_tunable();
    if (!object->is_from_start)
        used_by_dlopen += object_segment(object, PT_TLS)->p_memsz;
    if (object->is_from_start ||
        (!is_as_alone && used_by_dlopen <= surplus_alone() && is_aligned_to_fit(object)))
        WRITE_ONCE("cramped", object->map->l_name);
}

static void require(struct object *object)
{
    if (object->has_static_tls || object == objects_at(0) || !object_segment(object, PT_TLS))
        return;
    object->has_static_tls = true;
    if (has_started)
        require_later(object);
    else
        require_at_start(object);
}

static struct object *definer_of(const char *name)
{
    struct object *object;
    for (size_t i = 0; (object = objects_at(i)); i++)
        if (object->map && object_segment(object, PT_TLS) && object_definition(object, name))
            break;
    return object;
}

/* Requires all the TLS that `user` reaches at a fixed offset from the thread pointer. */
static void follow_offsets(struct object *user)
{
    const char *name;
    user->awaits_tls = false;
    for (size_t at = 0; object_relocation(user, FIXED_OFFSET, &at, &name);) {
        struct object *owner = user;
        if (*name)
            owner = definer_of(name);
        if (owner)
            require(owner);
        else
            user->awaits_tls = true;
    }
}

static bool uses_descriptors(const struct object *object)
{
    const ElfW(Rela) *calls = object_table(object, DT_JMPREL);
    size_t count = object_tag(object, DT_PLTRELSZ) / sizeof *calls;
    for (size_t i = 0; calls && i < count; i++)
        if (ELF64_R_TYPE(calls[i].r_info) == DESCRIPTOR)
            return true;
    const char *name;
    return object_relocation(object, DESCRIPTOR, &(size_t){0}, &name);
}

/* Pins the TLS of a library that could not do with dynamic TLS, or would take static TLS anyway. */
static void offer(struct object *object)
{
    if (object->has_static_tls || !can_pin(object))
        return;
    /* Dynamic TLS comes from malloc, so an allocator would call itself for ever. */
    if (object_definition(object, "malloc")) {
        require(object);
        pin(object);
        return;
    }
    /* A library that is opened later may reach what this one exports. */
    if ((object_exports_tls(object) || uses_descriptors(object)) && is_aligned_to_fit(object) &&
        make_room(used_at_start + size_of(object), false)) {
        used_at_start += size_of(object);
        object->has_static_tls = true;
        pin(object);
    }
}

void static_tls_add(struct object *object)
{
    object->is_from_start = !has_started;
    follow_offsets(object);
    if (object == objects_at(0) || !object_segment(object, PT_TLS))
        return;
    struct object *user;
    for (size_t i = 0; (user = objects_at(i)); i++)
        if (user->map && user->awaits_tls)
            follow_offsets(user);
    if (!has_started)
        offer(object);
}

void static_tls_finish_start(void)
{
    struct object *object;
    for (size_t i = 0; !has_started && (object = objects_at(i)); i++)
        if (object->pinning)
            unpin(object);
    has_started = true;
}
