/* A replay would repeat what a kernel prints. The driver prints it with the host's libc, so its
 * calls of these functions are counted. */
#include "kernels.h"

enum { STUB_SIZE = 32 };

static const char *const printers[] = {"printf", "fprintf", "vfprintf", "puts",
                                       "fputs",  "fputc",   "_IO_putc", "fwrite"};

/* For print_stubs.S. */
uintptr_t print_targets[COUNT_OF(printers)];
unsigned print_count;
extern const char print_stubs[] __attribute__((visibility("hidden")));

static void watch(const struct object *library, const char *name, uintptr_t *place)
{
    for (size_t i = 0; i < COUNT_OF(printers); i++) {
        if (!text_equal(printers[i], name))
            continue;
        /* A slot that is not bound yet would be overwritten by its first call. */
        print_targets[i] = *place;
        const struct object *other;
        for (size_t at = 0;
             objects_holding(print_targets[i]) == library && (other = objects_at(at)); at++)
            if (object_export(other, name))
                print_targets[i] = W(object_export(other, name));
        object_write(library, place, W(print_stubs) + i * STUB_SIZE);
    }
}

void prints_start(const struct object *library)
{
    const char *name;
    const ElfW(Rela) * entry;
    for (size_t at = 0; (entry = object_import(library, &at, &name));)
        watch(library, name, system_pointer(library->map->l_addr + entry->r_offset));
}

unsigned prints_count(void)
{
    return __atomic_load_n(&print_count, __ATOMIC_RELAXED);
}
