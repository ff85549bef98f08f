#include "report/redact.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "base/path.h"
#include "base/pattern.h"
#include "facts/table.h"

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
    if (is_common(name) || str_list_has(redaction->names, name))
        return;
    VEC_PUSH(redaction->names, name);
    VEC_PUSH(redaction->replacements, replacement);
}

void redaction_add_user(struct redaction *redaction, const char *user, const char *home)
{
    add(redaction, user, "USER");
    add(redaction, home ? path_name(path_tidy(home)) : NULL, "USER");
}

/* The parts of an IP address mean nothing alone. */
static const char *without_domain(const char *host)
{
    return isdigit((unsigned char)*host) ? host : str_slice(host, strcspn(host, "."));
}

const char *redaction_alias(const char *host)
{
    const char *name = without_domain(host);
    const char *number = str_or(pattern_capture("\\D(\\d{1,5})\\z", name), "");
    uLong checksum = crc32(0, (const Bytef *)name, (uInt)(strlen(name) - strlen(number)));
    return str_format("host-%08lx%s%s", checksum, *number ? "-" : "", number);
}

void redaction_add_host(struct redaction *redaction, const char *host)
{
    if (!host || pattern_matches("^host-[0-9a-f]{8}", host))
        return;
    add(redaction, host, redaction_alias(host));
    add(redaction, without_domain(host), redaction_alias(host));
}

void redaction_add_evidence(struct redaction *redaction, const struct evidence *evidence)
{
    redaction_add_host(redaction, evidence->host);
    for (size_t i = 0; evidence->run && i < evidence->run->processes.count; i++)
        redaction_add_host(redaction, evidence->run->processes.items[i]->host);
}

static void learn_names(struct redaction *redaction, const char *text)
{
    TABLE_EACH(row, "private-names")
        for (const char *rest = text, *name;
             (name = pattern_capture(row_text(row, "pattern"), rest));
             rest = strstr(rest, name) + strlen(name)) {
            if (row_is(row, "names", "host"))
                redaction_add_host(redaction, name);
            else
                redaction_add_user(redaction, name, NULL);
        }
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

/* Only where the name ends there: /home/al must leave /home/alice whole. */
static const char *replace_first(const char *text, const char *home, const char *replacement)
{
    const char *at = strstr(text, home);
    while (at[strlen(home)] && !strchr("/: \t\n\v\f\r", at[strlen(home)]))
        at = strstr(at + 1, home);
    return str_format("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(home));
}

const char *redact(const char *text, void *context)
{
    struct redaction *redaction = context;
    if (!redaction)
        return text;
    learn_names(redaction, text);
    for (size_t i = 0; i < redaction->names.count; i++)
        text = replace_word(text, redaction->names.items[i], redaction->replacements.items[i]);
    /* Other people's folders, too. */
    for (const char *home;
         (home = pattern_capture("/(?:home\\d?|homes|users|Users)/(?!USER\\b)[^/:\\s]+", text));)
        text = replace_first(text, home, str_format("%s/USER", path_folder(home)));
    return text;
}
