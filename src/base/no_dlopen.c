/* The static program's dlopen: cuwhy never loads a library, whatever its own libraries can do. */
#include <stddef.h>

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}
