#include "report/redact.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "base/path.h"
#include "base/pattern.h"

/* These are words of the evidence itself, and say nothing of anyone. */
static bool is_common(const char *name)
{
    return !name || !*name ||
           pattern_matches("^(root|user|home|nvidia|cuda|gpu|lib|usr|opt|bin|org|python|conda|"
                           "torch|java|localhost|default|target)$",
                           name);
}

static void add(struct redaction *redaction, const char *name, const char *replacement)
{
    if (is_common(name))
        return;
    VEC_PUSH(redaction->names, name);
    VEC_PUSH(redaction->replacements, replacement);
}

struct redaction redaction_for(const char *host, const char *user, const char *home)
{
    struct redaction redaction = {0};
    const char *alias = str_format("host-%08lx", crc32(0, (const Bytef *)host, (uInt)strlen(host)));
    add(&redaction, host, alias);
    add(&redaction, str_slice(host, strcspn(host, ".")), alias);
    add(&redaction, user, "USER");
    add(&redaction, home ? path_name(path_tidy(home)) : NULL, "USER");
    return redaction;
}

static const char *replace_word(const char *text, const char *word, const char *replacement)
{
    str_builder result = {0};
    const char *done = text;
    for (const char *at = text; (at = strstr(at, word)); at += strlen(word)) {
        if ((at > text && isalnum((unsigned char)at[-1])) ||
            isalnum((unsigned char)at[strlen(word)]))
            continue;
        str_append_format(&result, "%.*s%s", (int)(at - done), done, replacement);
        done = at + strlen(word);
    }
    return done == text ? text : str_format("%s%s", str_finish(&result), done);
}

const char *redact(const char *text, void *context)
{
    const struct redaction *redaction = context;
    for (size_t i = 0; i < redaction->names.count; i++)
        text = replace_word(text, redaction->names.items[i], redaction->replacements.items[i]);
    /* Other people's folders, too. */
    for (const char *home;
         (home = pattern_capture("/(?:home|users|Users)/(?!USER\\b)[^/:\\s]+", text));)
        text = str_replace(text, home, str_format("%s/USER", path_folder(home)));
    return text;
}
