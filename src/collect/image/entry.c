/* From an image's command to the program that does the work. */
#include "base/path.h"
#include "base/pattern.h"
#include "collect/image/shell.h"
#include "collect/image/unpacked.h"
#include "loader/config.h"

enum { MOST_STEPS = 12 };

static str_list unwrap(struct collector *collector, const struct row *wrapper, str_list command)
{
    str_list with_value = str_words(row_text(wrapper, "with_value"), " ");
    size_t at = 1;
    for (; at < command.count &&
           (command.items[at][0] == '-' || pattern_matches("^\\w+=", command.items[at]));
         at++) {
        if (command.items[at][0] != '-')
            VEC_PUSH(collector->evidence->environment.given, command.items[at]);
        at += str_list_has(with_value, command.items[at]);
    }
    return str_list_after(command, at + (size_t)row_number(wrapper, "skips"));
}

/* What the shell reads before the script itself. */
static void start_shell(struct shell *shell, const char *name, bool is_login, const char *script)
{
    const char *extra = str_equal(name, "bash") ? shell_variable(shell, "BASH_ENV") : NULL;
    if (is_login)
        shell_source(shell, "/etc/profile");
    if (str_starts(extra, "/"))
        shell_source(shell, extra);
    if (!str_ends(script, "/nvidia_entrypoint.sh"))
        return;
    /* NVIDIA's entry point finds these with bash's extended wildcards, which are not modelled. */
    str_list parts = fs_glob_in(shell->fs, path_folder(script), "entrypoint.d/*.sh");
    VEC_EACH_POINTER(part, parts)
        shell_source(shell, part);
}

static str_list run_shell(struct collector *collector, struct image *image, str_list command)
{
    struct shell shell = {collector->base, &collector->evidence->environment};
    bool is_inline = false;
    bool is_login = false;
    size_t at = 1;
    for (; at < command.count && command.items[at][0] == '-'; at++) {
        is_inline |= pattern_matches("^-[a-z]*c", command.items[at]);
        is_login |= pattern_matches("^(-[a-z]*l|--login)", command.items[at]);
        at += pattern_matches("^-[a-z]*o$", command.items[at]);
    }
    if (at >= command.count)
        return (str_list){0};
    const char *script = command.items[at];
    if (!is_inline)
        script = fs_read_text(collector->base, collector_absolute(collector, script));
    if (!script)
        collector_add_gap(collector, command.items[at],
                          "the entry point runs this script, which the image does not hold");
    start_shell(&shell, path_name(command.items[0]), is_login,
                collector_absolute(collector, command.items[at]));
    command = shell_run(&shell, script, str_list_after(command, at + is_inline));
    if (shell.was_cut) {
        collector_add_gap(collector, "the rest of the start-up script",
                          "it does more, or nests deeper, than cuwhy's limits allow");
        image->is_path_uncertain = true;
        return (str_list){0};
    }
    image->path_setter = str_or(shell.path_setter, image->path_setter);
    if (shell.runs_ldconfig)
        collector->setup.preloading.last_folders =
            loader_config_folders(collector->base, "/etc/ld.so.conf");
    VEC_EACH_POINTER(name, shell.uncertain)
        image->is_path_uncertain |= str_equal(name, "LD_LIBRARY_PATH");
    return command;
}

/* A script's first line puts its interpreter before it. */
static str_list with_interpreter(const struct collector *collector, const char *path,
                                 str_list command)
{
    str_list words = fs_read_interpreter(collector->base, path);
    if (!words.count)
        return words;
    VEC_PUSH(words, path);
    for (size_t i = 1; i < command.count; i++)
        VEC_PUSH(words, command.items[i]);
    return words;
}

str_list entry_follow(struct collector *collector, struct image *image, str_list command)
{
    for (int step = 0; command.count && step < MOST_STEPS; step++) {
        const char *name = path_name(command.items[0]);
        const char *path = collector_which(collector, command.items[0]);
        const struct row *wrapper = table_match("wrappers", "pattern", name);
        str_list interpreted = path ? with_interpreter(collector, path, command) : (str_list){0};
        if (str_contains(command.items[0], SHELL_UNKNOWN))
            break;
        if (interpreted.count && pattern_matches("\\r", str_join(interpreted, " "))) {
            image->entry_problem =
                str_format("%s has Windows line ends, so its interpreter is not found", path);
            break;
        }
        if (wrapper)
            command = unwrap(collector, wrapper, command);
        else if (table_match("shells", "pattern", name))
            command = run_shell(collector, image, command);
        else if (interpreted.count)
            command = interpreted;
        else if (path ||
                 fs_is_folder(collector->base, collector_absolute(collector, command.items[0])))
            return command;
        else
            image->entry_problem = str_format("%s is not in the image", command.items[0]);
        if (image->entry_problem)
            break;
    }
    return (str_list){0};
}
