/* The shell's commands: assignments, tests of files and texts, sourcing, and the last program. */
#include "collect/image/shell.h"

#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "facts/table.h"

enum { DEEPEST = 6, MOST_SETTINGS = 5000 };
enum truth { NO, MAYBE, YES };

struct block {
    enum truth runs, any_ran;
};

struct run {
    struct shell *shell;
    str_list arguments, last_program;
    VEC(struct block) blocks;
    bool has_ended;
};

const char *shell_variable(const struct shell *shell, const char *name)
{
    const char *local = environment_get(&(struct environment){.given = shell->locals}, name);
    return str_equal(name, "PWD") ? shell->environment->working_folder
                                  : str_or(local, environment_get(shell->environment, name));
}

static enum truth both(enum truth a, enum truth b)
{
    return a < b ? a : b;
}

static bool is_assignment(const char *word)
{
    return pattern_matches("^[A-Za-z_]\\w*=", word);
}

static void assign(struct shell *shell, const char *setting, bool exports, enum truth certainty)
{
    const char *name = str_slice(setting, strcspn(setting, "="));
    if (certainty == MAYBE || str_contains(setting, SHELL_UNKNOWN))
        str_list_add_once(&shell->doubts, name);
    if (shell->locals.count == MOST_SETTINGS)
        return;
    VEC_PUSH(shell->locals, setting);
    if (exports || environment_get(shell->environment, name))
        VEC_PUSH(shell->environment->given, str_replace(setting, SHELL_UNKNOWN, "/unknown"));
}

static void put_first_on_path(struct shell *shell, const char *name, const char *prefix)
{
    assign(shell, str_format("%s=%s", name, prefix), true, YES);
    assign(shell,
           str_format("PATH=%s/bin:%s", prefix,
                      str_or(shell_variable(shell, "PATH"), "/usr/local/bin:/usr/bin:/bin")),
           true, YES);
}

static const char *absolute(const struct shell *shell, const char *path)
{
    return path_tidy(path_join(shell->environment->working_folder, path));
}

static enum truth test(const struct run *run, str_list words)
{
    const char **word = words.items + 1;
    size_t count = words.count - 1 - str_starts(*VEC_LAST(words), "]");
    bool negates = count && str_equal(*word, "!");
    word += negates;
    count -= negates;
    bool holds;
    if (str_contains(str_join(words, ""), SHELL_UNKNOWN))
        return MAYBE;
    if (count == 2 && pattern_matches("^-[zn]$", word[0]))
        holds = !*word[1] == (word[0][1] == 'z');
    else if (count == 2 && pattern_matches("^-[defrx]$", word[0]) &&
             !pattern_matches("^/(dev|proc|sys)/", word[1]))
        holds = fs_exists(run->shell->fs, absolute(run->shell, word[1]));
    else if (count == 3 && pattern_matches("^[!=]?=$", word[1]))
        holds = str_equal(word[0], word[2]) != (word[1][0] == '!');
    else
        return MAYBE;
    return holds != negates ? YES : NO;
}

static void activate_conda(struct shell *shell, const char *name)
{
    TABLE_EACH(row, "image-environments") {
        const char *base = row_text(row, "pattern");
        const char *prefix =
            str_equal(name, "base") ? base : path_join(path_join(base, "envs"), name);
        if (!fs_is_folder(shell->fs, path_join(prefix, "conda-meta")))
            continue;
        put_first_on_path(shell, "CONDA_PREFIX", prefix);
        return;
    }
}

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by DEEPEST
static void source(struct run *run, str_list words)
{
    const char *path = absolute(run->shell, words.items[1]);
    const char *prefix = pattern_capture("^(.*)/bin/activate$", path);
    if (prefix && fs_exists(run->shell->fs, path_join(prefix, "pyvenv.cfg")))
        put_first_on_path(run->shell, "VIRTUAL_ENV", prefix);
    else if (str_ends(path, "/activate"))
        activate_conda(run->shell, words.count > 2 ? words.items[2] : "base");
    else if (!str_ends(path, "/conda.sh"))
        shell_run(run->shell, fs_read_text(run->shell->fs, path), str_list_of(path));
}

static void note_program(struct run *run, str_list words, size_t first, enum truth certainty)
{
    bool is_exec = str_equal(words.items[first], "exec");
    str_list command = {0};
    for (size_t i = 0; i < words.count && !pattern_matches("^\\d*[<>]", words.items[i]); i++) {
        if (!i && first)
            VEC_PUSH(command, "env");
        if (i != first || !is_exec)
            VEC_PUSH(command, words.items[i]);
    }
    if (first + is_exec >= words.count || !command.count ||
        table_match("shell-commands", "pattern", path_name(words.items[first + is_exec])))
        return;
    run->last_program = command;
    run->has_ended = is_exec && certainty == YES;
}

/* Gives how it ends, as far as that shows. */
static enum truth run_command(struct run *run, str_list words, enum truth certainty)
{
    struct shell *shell = run->shell;
    size_t first = 0;
    while (first < words.count && is_assignment(words.items[first]))
        first++;
    const char *name = first < words.count ? words.items[first] : NULL;
    if (!name || str_equal(name, "export")) {
        VEC_EACH_POINTER(word, words) {
            const char *value = shell_variable(shell, word);
            if (is_assignment(word) || value)
                assign(shell, value ? str_format("%s=%s", word, value) : word, name, certainty);
        }
    } else if (pattern_matches("^(\\[\\[?|test)$", words.items[0])) {
        return test(run, words);
    } else if (words.count > 1 && str_equal(name, "unset")) {
        assign(shell, str_format("%s=", *VEC_LAST(words)), false, certainty);
    } else if (words.count == 2 && str_equal(name, "cd") &&
               !str_contains(words.items[1], SHELL_UNKNOWN)) {
        shell->environment->working_folder = absolute(shell, words.items[1]);
    } else if (words.count > 1 && pattern_matches("^(\\.|source)$", words.items[0])) {
        source(run, words);
    } else if (words.count > 2 && pattern_matches("^(conda|(micro)?mamba)$", name) &&
               str_equal(words.items[1], "activate")) {
        activate_conda(shell, words.items[2]);
    } else {
        note_program(run, words, first, certainty);
        return MAYBE;
    }
    return YES;
}

/* Takes a keyword off the front of a command; false when it has none. */
static bool take_keyword(struct run *run, str_list *words, enum truth *last)
{
    const char *word = words->count ? words->items[0] : NULL;
    struct block *block = run->blocks.count ? VEC_LAST(run->blocks) : NULL;
    if (pattern_matches("^(if|while|until)$", word)) {
        VEC_PUSH(run->blocks, (struct block){YES, NO});
    } else if (pattern_matches("^(for|case|\\{)$", word)) {
        VEC_PUSH(run->blocks, (struct block){MAYBE, NO});
        words->count = *word == '{' ? words->count : 1;
    } else if (block && pattern_matches("^(then|do)$", word)) {
        block->runs = both(block->runs, *word == 'd' ? MAYBE : *last);
        block->any_ran = block->runs > block->any_ran ? block->runs : block->any_ran;
    } else if (block && pattern_matches("^(else|elif)$", word)) {
        block->runs = YES - block->any_ran;
    } else if (block && pattern_matches("^(fi|done|esac|\\})$", word)) {
        run->blocks.count--;
    } else {
        return false;
    }
    *words = (str_list){words->items + 1, words->count - 1};
    return true;
}

str_list shell_run(struct shell *shell, const char *script, str_list arguments)
{
    struct run run = {shell, arguments};
    enum truth last = YES;
    enum truth chained = YES; /* after && or || */
    shell->depth++;
    for (const char *at = script; at && *at && shell->depth < DEEPEST && !run.has_ended;) {
        str_list words = shell_words(shell, &at, arguments);
        while (take_keyword(&run, &words, &last))
            continue;
        enum truth certainty = chained;
        VEC_EACH(block, run.blocks)
            certainty = both(certainty, block->runs);
        if (words.count && certainty != NO)
            last = run_command(&run, words, certainty);
        /* A program before && is taken to succeed. */
        bool was_test = words.count && pattern_matches("^(\\[\\[?|test)$", words.items[0]);
        chained = str_starts(at, "&&")   ? (was_test ? last : chained)
                  : str_starts(at, "||") ? (was_test ? YES - last : NO)
                  : str_starts(at, "|")  ? NO
                                         : YES;
        at += *at == '#'                                     ? strcspn(at, "\n")
              : str_starts(at, "&&") || str_starts(at, "||") ? 2
                                                             : *at != '\0';
    }
    shell->depth--;
    return run.last_program;
}
// NOLINTEND(misc-no-recursion)
