/* With any audit module, glibc sets static TLS aside before it has loaded the program's libraries.
 * Those that need some must then fit the small surplus, or the program does not start. */
#include "audit.h"

/* Measured: 1,700 bytes fit the surplus, and 2,048 do not. */
enum { PLAIN_SURPLUS = 1400 };

static bool loader_has_tunable(void)
{
    const struct object *loader = objects_holding(loader_base);
    for (size_t i = 0; loader && i < loader->segment_count; i++) {
        const ElfW(Phdr) *segment = &loader->segments[i];
        const char *start = system_pointer(loader->map->l_addr + segment->p_vaddr);
        for (size_t at = 0;
             segment->p_type == PT_LOAD && at + sizeof RECORD_TLS_TUNABLE <= segment->p_filesz;
             at++)
            if (text_after(start + at, RECORD_TLS_TUNABLE))
                return true;
    }
    return false;
}

/* Whether the object itself, or the program, reaches the object's TLS at a fixed offset from the
 * thread pointer. */
static bool needs_static_tls(const struct object *object)
{
#if defined(__x86_64__)
    enum { FIXED_OFFSET = R_X86_64_TPOFF64 };
#else
    enum { FIXED_OFFSET = R_AARCH64_TLS_TPREL };
#endif
    const struct object *users[] = {objects_at(0), object};
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        const char *name;
        for (size_t at = 0; object_relocation(users[i], FIXED_OFFSET, &at, &name);) {
            if (*name && object_definition(object, name))
                return true;
            if (!*name && users[i] == object)
                return true;
        }
    }
    return false;
}

bool static_tls_fits(const struct object *object)
{
    static size_t needed;
    const ElfW(Phdr) *tls = object_segment(object, PT_TLS);
    if (!tls || !needs_static_tls(object))
        return true;
    needed += tls->p_memsz + tls->p_align;
    return needed <= PLAIN_SURPLUS ||
           (needed <= RECORD_EXTRA_TLS && has_extra_tls && loader_has_tunable());
}
