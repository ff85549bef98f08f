/* Under auditing, glibc 2.36 calls the program's calloc once before anything is initialised.
 * Clang's ThreadSanitizer and heaptrack do not survive that, so the module answers that call. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "audit.h"

static bool has_started;
static void *(*real_calloc)(size_t, size_t);

/* The loader wants an entry for each function that it calls itself, and never frees them. */
static void *calloc_for_loader(size_t size, size_t count)
{
    if (has_started || count != object_tag(objects_at(1), DT_PLTRELSZ) / sizeof(ElfW(Rela)))
        return real_calloc(size, count);
    long address =
        SYSTEM(SYS_mmap, 0, size * count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (address < 0)
        return NULL;
    return system_pointer((uintptr_t)address);
}

/* Before the start, only the loader looks symbols up. */
uintptr_t allocator_look_up(const char *name, uintptr_t address)
{
    if (has_started || real_calloc || !text_equal(name, "calloc"))
        return address;
    real_calloc = system_pointer(address);
    return (uintptr_t)calloc_for_loader;
}

void allocator_finish_start(void)
{
    has_started = true;
}
