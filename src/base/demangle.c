#include "base/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/str.h"

/* Back-references can make the demangled name grow exponentially, so their number is limited. */
enum { LONGEST_SYMBOL = 400, MOST_REFERENCES = 24 };

static size_t count_references(const char *symbol)
{
    size_t count = 0;
    for (const char *at = symbol; (at = strpbrk(at, "ST")); at++) {
        size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        count += digits <= 2 && at[1 + digits] == '_';
    }
    return count;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's name
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

const char *demangle(const char *symbol)
{
    if (!str_starts(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL ||
        count_references(symbol) > MOST_REFERENCES)
        return symbol;
    return demangle_trusted(symbol);
}

const char *demangle_trusted(const char *symbol)
{
    if (!str_starts(symbol, "_Z"))
        return symbol;
    char *demangled = __cxa_demangle(symbol, NULL, NULL, NULL);
    const char *result = demangled ? str_copy(demangled) : symbol;
    free(demangled);
    return result;
}

const char *demangle_leading_names(const char *symbol)
{
    str_list names = {0};
    const char *at = symbol + strspn(symbol, "_ZNKL");
    if (str_starts(at, "St")) {
        VEC_PUSH(names, "std");
        at += 2;
    }
    while (isdigit((unsigned char)*at)) {
        char *name;
        size_t length = strtoul(at, &name, 10);
        if (length > strlen(name))
            break;
        if (!str_starts(name, "_GLOBAL__N"))
            VEC_PUSH(names, str_slice(name, length));
        at = name + length;
    }
    return names.count ? str_join(names, "::") : NULL;
}
