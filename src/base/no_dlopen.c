/* Replaces dlopen in the static program, so that no linked library (SQLite) can load code. */
#include <stddef.h>

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}
