/* The shell's own commands: assignments, tests of files and texts, `cd` and `source`. */
#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "collect/image/shell.h"
#include "facts/table.h"

static bool is_assignment(const char *word)
{
    return pattern_matches("^[A-Za-z_]\\w*=", word);
}

static void put_first_on_path(struct shell *shell, const char *name, const char *prefix)
{
    shell_assign(shell, str_format("%s=%s", name, prefix), true, YES);
    shell_assign(
        shell,
        str_format("PATH=%s/bin:%s", prefix,
                   str_or(shell_variable(shell, "PATH"), environment_path(shell->environment))),
        true, YES);
}

static enum truth test(const struct shell *shell, str_list words)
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
        holds = fs_exists(shell->fs, environment_absolute(shell->environment, word[1]));
    else if (count == 3 && pattern_matches("^[!=]?=$", word[1]))
        holds = str_equal(word[0], word[2]) != (word[1][0] == '!');
    else if (count == 3 && str_equal(word[1], "-gt"))
        holds = str_number(word[0]) > str_number(word[2]);
    else if (count == 3 && pattern_matches("^-(eq|ne)$", word[1]))
        holds = (str_number(word[0]) == str_number(word[2])) == str_equal(word[1], "-eq");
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

/* The scripts that activate an environment are modelled. Gives the path of any other, or NULL. */
static const char *source(struct shell *shell, str_list words)
{
    const char *path = environment_absolute(shell->environment, words.items[1]);
    const char *prefix = pattern_capture("^(.*)/bin/activate$", path);
    if (prefix && fs_exists(shell->fs, path_join(prefix, "pyvenv.cfg")))
        put_first_on_path(shell, "VIRTUAL_ENV", prefix);
    else if (str_ends(path, "/activate"))
        activate_conda(shell, words.count > 2 ? words.items[2] : "base");
    else if (!str_ends(path, "/conda.sh"))
        return path;
    return NULL;
}

static bool only_assigns(str_list words)
{
    VEC_EACH_POINTER(word, words)
        if (!is_assignment(word))
            return false;
    return true;
}

bool shell_builtin(struct shell *shell, str_list words, enum truth certainty,
                   struct builtin_result *result)
{
    const char *name = words.items[0];
    *result = (struct builtin_result){YES};
    if (only_assigns(words) || pattern_matches("^(export|local|declare|readonly)$", name)) {
        bool exports = str_equal(name, "export") || str_list_has(words, "-x");
        VEC_EACH_POINTER(word, words) {
            const char *value = shell_variable(shell, word);
            if (is_assignment(word) || value)
                shell_assign(shell, value ? str_format("%s=%s", word, value) : word, exports,
                             certainty);
        }
    } else if (pattern_matches("^(\\[\\[?|test)$", name)) {
        result->outcome = test(shell, words);
    } else if (words.count > 1 && str_equal(name, "unset")) {
        shell_assign(shell, str_format("%s=", *VEC_LAST(words)), false, certainty);
    } else if (words.count == 2 && str_equal(name, "cd") &&
               !str_contains(words.items[1], SHELL_UNKNOWN)) {
        shell->environment->working_folder =
            environment_absolute(shell->environment, words.items[1]);
        shell->was_cut |= strlen(shell->environment->working_folder) >= PATH_MAX;
    } else if (words.count > 1 && pattern_matches("^(\\.|source)$", name)) {
        result->script = source(shell, words);
    } else if (words.count > 2 && pattern_matches("^(conda|(micro)?mamba)$", name) &&
               str_equal(words.items[1], "activate")) {
        activate_conda(shell, words.items[2]);
    } else {
        return false;
    }
    return true;
}
