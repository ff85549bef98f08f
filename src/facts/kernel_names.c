#include "facts/kernel_names.h"

#include "base/demangle.h"
#include "base/pattern.h"

enum { LONGEST_WHOLE = 60, LONGEST_BRIEF = 110, MOST_TELLING_WORDS = 2 };

static int nesting_of(char character)
{
    return (character == '<' || character == '(' || character == '{' || character == '[') -
           (character == '>' || character == ')' || character == '}' || character == ']');
}

/* Splits at the separators that no bracket holds. */
static str_list split_outside(const char *text, char separator)
{
    str_list parts = {0};
    int depth = 0;
    const char *start = text;
    for (const char *at = text; *at; at++) {
        depth += nesting_of(*at);
        if (*at == separator && !depth) {
            VEC_PUSH(parts, str_trim(str_slice(start, (size_t)(at - start))));
            start = at + 1;
        }
    }
    VEC_PUSH(parts, str_trim(start));
    return parts;
}

/* Where the bracket opens that the text's last character closes. */
static size_t opening_of_last(const char *text)
{
    size_t at = strlen(text);
    for (int depth = 0; at--;) {
        depth += nesting_of(text[at]);
        if (!depth)
            return at;
    }
    return 0;
}

/* The first few names in a template's arguments that tell one use of it from another. */
static str_list telling_words(const char *name, const char *arguments)
{
    str_list all = str_words(arguments, " ,:<>(){}[]*&#!-");
    str_list own = str_words(name, ":");
    str_list words = {0};
    VEC_EACH_POINTER(word, all)
        if (words.count < MOST_TELLING_WORDS && pattern_matches("^[A-Za-z_]\\w{2}", word) &&
            !str_list_has(own, word) && !table_match("plain-words", "pattern", word))
            str_list_add_once(&words, word);
    return words;
}

static const char *shorten(const char *function)
{
    function = *VEC_LAST(split_outside(function, ' ')); /* a template's has a return type */
    function = str_replace(function, "(anonymous namespace)::", "");
    if (strlen(function) <= LONGEST_WHOLE || !str_ends(function, ">"))
        return function;
    size_t opening = opening_of_last(function);
    const char *name = str_slice(function, opening);
    str_list words = telling_words(name, function + opening);
    VEC_PUSH(words, "...");
    /* An inline namespace of CUB's or Thrust's lists the version and the targets. */
    const char *versioned = pattern_capture("::\\w*_\\d{6}_\\w+(?=::)", name);
    if (versioned)
        name = str_replace(name, versioned, "");
    return str_format("%s<%s>", name, str_join(words, ", "));
}

struct kernel_name kernel_name_read(const char *symbol)
{
    struct kernel_name name = {symbol, demangle_trusted(symbol), symbol, symbol};
    if (name.whole != symbol && str_ends(name.whole, ")")) {
        size_t opening = opening_of_last(name.whole);
        name.brief = shorten(str_slice(name.whole, opening));
        name.parameters = split_outside(
            str_slice(name.whole + opening + 1, strlen(name.whole) - opening - 2), ',');
        str_list parts = str_list_of(str_slice(name.whole, opening));
        VEC_EACH_POINTER(parameter, name.parameters)
            if (!pattern_matches("^(float|double)$", parameter))
                VEC_PUSH(parts, parameter);
        name.typed = str_join(parts, " ");
    } else if (str_starts(symbol, "_Z")) { /* the demangler gives up at 1,024 characters */
        const char *names = demangle_leading_names(symbol);
        if (names)
            name.brief = str_format("%s<...>", names);
    }
    if (strlen(name.brief) > LONGEST_BRIEF)
        name.brief = str_format("%.*s...", LONGEST_BRIEF - 3, name.brief);
    return name;
}

bool kernel_has_role(const struct kernel_name *name, const char *role)
{
    TABLE_EACH(row, "kernel-roles")
        if (row_is(row, "role", role) && pattern_matches(row_text(row, "pattern"), name->whole))
            return true;
    return false;
}

const struct row *kernel_declared_type(const struct kernel_name *name, size_t parameter)
{
    if (parameter >= name->parameters.count)
        return NULL;
    const char *target = pattern_capture("^(.+?)(?: const| volatile)*\\*(?: const| restrict)*$",
                                         name->parameters.items[parameter]);
    if (!target)
        return NULL;
    return table_match("value-types", "declared", target);
}
