/* The shell's quoting and expansion. */
#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "collect/image/shell.h"

enum { DEEPEST = 8, LONGEST_WORD = 1 << 16, LONGEST_NAME = 200 };

struct scanner {
    struct shell *shell;
    const char *at;
    str_list arguments, words;
    str_builder word;
    bool has_word;
    int depth;
};

static void add_text(struct scanner *scanner, const char *text, size_t length)
{
    if (!shell_count_bytes(scanner->shell, length + !scanner->has_word * sizeof *scanner))
        return;
    if (scanner->word.count + length <= LONGEST_WORD)
        str_append(&scanner->word, text, length);
    else if (scanner->word.count <= LONGEST_WORD)
        str_append(&scanner->word, SHELL_UNKNOWN, 1);
    scanner->has_word = true;
}

static void end_word(struct scanner *scanner)
{
    if (scanner->has_word)
        VEC_PUSH(scanner->words, scanner->word.count ? str_finish(&scanner->word) : "");
    scanner->word = (str_builder){0};
    scanner->has_word = false;
}

/* What lies between a bracket and its partner. */
static const char *take_bracketed(struct scanner *scanner, char open, char close)
{
    const char *start = ++scanner->at;
    for (int depth = 1; *scanner->at; scanner->at++) {
        if (*scanner->at == close)
            depth--;
        else if (*scanner->at == open)
            depth++;
        if (!depth)
            break;
    }
    const char *inside = str_slice(start, (size_t)(scanner->at - start));
    scanner->at += *scanner->at != '\0';
    return inside;
}

static const char *value_of(const struct scanner *scanner, const char *name)
{
    if (str_equal(name, "#"))
        return str_format("%zu", scanner->arguments.count - (scanner->arguments.count > 0));
    bool is_position = isdigit((unsigned char)name[0]);
    if (!is_position && !str_starts(name, "BASH_SOURCE"))
        return shell_variable(scanner->shell, str_slice(name, strcspn(name, "[")));
    size_t index = is_position ? (size_t)str_number(name) : 0;
    return index < scanner->arguments.count ? scanner->arguments.items[index] : NULL;
}

static void scan(struct scanner *scanner, bool is_one_word);

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by DEEPEST
static str_list scan_inner(const struct scanner *outer, const char *text, bool is_one_word)
{
    struct scanner inner = {outer->shell, outer->depth < DEEPEST ? text : SHELL_UNKNOWN,
                            outer->arguments, .depth = outer->depth + 1};
    scan(&inner, is_one_word);
    return inner.words;
}

/* The output of $(command), known only for the commands with which a script finds its own folder.
 */
static const char *output_of(const struct scanner *scanner, const char *command)
{
    str_list words = scan_inner(scanner, command, false);
    const char *last = words.count ? *VEC_LAST(words) : "";
    const char *folder = scanner->shell->environment->working_folder;
    if (!words.count || str_contains(last, SHELL_UNKNOWN))
        return SHELL_UNKNOWN;
    if (str_equal(words.items[0], "dirname"))
        return path_folder(last);
    if (str_equal(words.items[0], "pwd"))
        return folder;
    bool resolves = pattern_matches("^(realpath|readlink)$", words.items[0]) ||
                    (str_equal(words.items[0], "cd") && str_contains(command, "pwd"));
    if (!resolves)
        return SHELL_UNKNOWN;
    return str_or(fs_resolve(scanner->shell->fs, path_join(folder, last), NULL), SHELL_UNKNOWN);
}

static const char *expand_braces(const struct scanner *scanner, const char *inside)
{
    const char *name = str_or(pattern_capture("^\\w+(?:\\[[0@]\\])?", inside), "");
    const char *operation = inside + strlen(name);
    const char *value = value_of(scanner, name);
    bool is_set = value && (*value || *operation != ':');
    operation += *operation == ':';
    if (!*name || !strchr("-=+", *operation))
        return SHELL_UNKNOWN;
    if (!*operation || (is_set && *operation != '+'))
        return str_or(value, "");
    if (!is_set && *operation == '+')
        return "";
    value = str_join(scan_inner(scanner, operation + 1, true), " ");
    if (*operation == '=')
        shell_assign(scanner->shell, str_format("%s=%s", name, value), false, YES);
    return value;
}

static void add_arguments(struct scanner *scanner)
{
    scanner->has_word = scanner->word.count;
    for (size_t i = 1; i < scanner->arguments.count && !scanner->shell->was_cut; i++) {
        if (i > 1)
            end_word(scanner);
        add_text(scanner, scanner->arguments.items[i], strlen(scanner->arguments.items[i]));
    }
}

static void expand(struct scanner *scanner, bool splits)
{
    const char *start = str_slice(scanner->at, strnlen(scanner->at, LONGEST_NAME));
    const char *all = pattern_capture("^\\$(?:[@*]|\\{[@*]\\})", start);
    const char *name = pattern_capture("^\\$([A-Za-z_]\\w*|[\\d#])", start);
    const char *value = SHELL_UNKNOWN;
    splits |= pattern_matches("^\\$\\{\\w+\\[@", start); /* an array is held as one text */
    shell_count_bytes(scanner->shell, LONGEST_NAME);
    if (all) {
        scanner->at += strlen(all);
        add_arguments(scanner);
        return;
    }
    if (*scanner->at == '$')
        scanner->at++;
    if (name)
        scanner->at += strlen(name);
    if (name)
        value = str_or(value_of(scanner, name), "");
    else if (*scanner->at == '{')
        value = expand_braces(scanner, take_bracketed(scanner, '{', '}'));
    else if (*scanner->at == '(')
        value = output_of(scanner, take_bracketed(scanner, '(', ')'));
    else if (*scanner->at == '`')
        value = output_of(scanner, take_bracketed(scanner, '`', '`'));
    for (; *value && !scanner->shell->was_cut; value++) {
        if (splits && *value == ' ')
            end_word(scanner);
        else
            add_text(scanner, value, 1);
    }
}

static bool is_assignment(const struct scanner *scanner)
{
    return scanner->word.count && memchr(scanner->word.items, '=', scanner->word.count);
}

static void scan(struct scanner *scanner, bool is_one_word)
{
    for (bool is_quoted = false; *scanner->at;) {
        char next = *scanner->at;
        bool is_bare = !is_quoted && !is_one_word;
        bool is_redirection = next == '&' && scanner->word.count &&
                              strchr("<>", scanner->word.items[scanner->word.count - 1]);
        if (is_bare &&
            ((strchr(";&|\n()", next) && !is_redirection) || (next == '#' && !scanner->has_word)))
            break;
        if (next == '$' || next == '`') {
            expand(scanner, is_bare && !is_assignment(scanner));
            continue;
        }
        if (next == '\'' && !is_quoted) {
            const char *text = take_bracketed(scanner, next, next);
            add_text(scanner, text, strlen(text));
            continue;
        }
        if (next == '"') {
            is_quoted = !is_quoted;
            scanner->has_word |= is_quoted;
        } else if (next == '\\' && scanner->at[1] &&
                   (!is_quoted || strchr("$`\"\\\n", scanner->at[1]))) {
            if (*++scanner->at != '\n')
                add_text(scanner, scanner->at, 1);
        } else if (is_bare && strchr(" \t\r", next))
            end_word(scanner);
        else
            add_text(scanner, scanner->at, 1);
        scanner->at++;
    }
    end_word(scanner);
}
// NOLINTEND(misc-no-recursion)

str_list shell_words(struct shell *shell, const char **at, str_list arguments)
{
    struct scanner scanner = {shell, *at, arguments};
    scan(&scanner, false);
    *at = scanner.at;
    return scanner.words;
}
