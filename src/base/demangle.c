#include "base/demangle.h"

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
