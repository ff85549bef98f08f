/* A compiler may call these for any large structure, even without a libc. */
#include <stddef.h>

void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);

/* `volatile` keeps each loop from becoming a call of its own function. */
void *memset(void *to, int byte, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((volatile char *)to)[at] = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((volatile char *)to)[at] = ((const char *)from)[at];
    return to;
}
