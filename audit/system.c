#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>

#include "audit.h"

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

/* The kernel reads the word, finds another value, and returns. Valgrind and sandboxes know futex.
 */
bool system_can_read(uintptr_t address)
{
    enum { UNLIKELY = 0x5bd1e995 };
    return address && SYSTEM(SYS_futex, address & -sizeof(int), FUTEX_WAIT_PRIVATE, UNLIKELY,
                             &(struct timespec){0}) != -EFAULT;
}

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

const char *text_find(const char *text, const char *part)
{
    for (; *text; text++)
        if (text_after(text, part))
            return text_after(text, part);
    return NULL;
}

const char *text_setting(char **settings, const char *prefix)
{
    for (; *settings; settings++)
        if (text_after(*settings, prefix))
            return text_after(*settings, prefix);
    return NULL;
}

size_t text_number(const char *text)
{
    size_t base = 10;
    if (*text == '0')
        base = 8;
    if (text_after(text, "0x") || text_after(text, "0X")) {
        base = 16;
        text += 2;
    }
    for (size_t number = 0;; text++) {
        size_t digit = (size_t)(*text - '0');
        if (digit > 9)
            digit = (unsigned char)((*text | ' ') - 'a') + 10U;
        if (digit >= base)
            return number;
        number = number * base + digit;
    }
}

bool text_equal(const char *a, const char *b)
{
    const char *rest = text_after(a, b);
    return rest && !*rest;
}

bool text_fits(const char *pattern, const char *text)
{
    while (*pattern && *pattern == *text)
        pattern++, text++;
    return *pattern == '*' || *pattern == *text;
}

void text_append(char *buffer, size_t size, const char *text)
{
    size_t at = text_length(buffer);
    while (*text && at + 1 < size)
        buffer[at++] = *text++;
    buffer[at] = '\0';
}

struct digits text_digits(long number)
{
    struct digits digits = {"-"};
    unsigned long rest;
    if (number < 0)
        rest = -(unsigned long)number;
    else
        rest = (unsigned long)number;
    size_t end = (number < 0) + 1;
    for (unsigned long left = rest; left >= 10; left /= 10)
        end++;
    do
        digits.text[--end] = (char)('0' + rest % 10);
    while (rest /= 10);
    return digits;
}
