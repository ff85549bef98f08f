/* The completion scripts ask cuwhy for the candidates, so they never go out of date. */
#include <stdio.h>

#include "base/embedded.h"
#include "base/environment.h"
#include "cli/command.h"
#include "facts/explanations.h"
#include "facts/table.h"

extern const struct embedded_file completion_files[];

struct offer {
    const char *typed, *prefix;
};

static void offer(struct offer to, const char *word, const char *help)
{
    const char *whole = str_format("%s%s", to.prefix, word);
    if (str_starts(whole, to.typed))
        printf("%s\t%s\n", whole, help);
}

static void offer_findings(struct offer to)
{
    explanation_list all = explanations_all();
    VEC_EACH(each, all)
        offer(to, each->id, each->summary);
}

static void offer_values(struct offer to, const char *option)
{
    str_list choices = options_choices(option);
    VEC_EACH_POINTER(choice, choices)
        offer(to, choice, "");
    if (str_equal(option, "ignore"))
        offer_findings(to);
    TABLE_EACH(row, "architectures")
        if (str_equal(option, "gpu"))
            offer(to, str_format("sm_%s", row_text(row, "sm")),
                  str_or(row_text(row, "family"), ""));
}

static const char *option_needing_value(const char *word)
{
    option_help_list options = options_of(NULL);
    VEC_EACH(option, options)
        if (option->needs_value && str_starts(word, "--") && str_equal(word + 2, option->name))
            return option->name;
    if (!str_equal(word, "-o"))
        return NULL;
    return "output";
}

/* `words` follow "cuwhy", and the last is being typed. The shell adds the names of files. */
static void complete(str_list words)
{
    struct offer to = {*VEC_LAST(words), ""};
    str_list plain = {0};
    for (size_t i = 0; i + 1 < words.count; i++)
        if (words.items[i][0] != '-' && (!i || !option_needing_value(words.items[i - 1])))
            VEC_PUSH(plain, words.items[i]);
    const struct command *command = NULL;
    if (plain.count)
        command = command_find(plain.items[0]);
    const char *option = NULL;
    if (words.count > 1)
        option = option_needing_value(words.items[words.count - 2]);
    if (str_list_has((str_list){words.items, words.count - 1}, "--") ||
        (command == &command_run && plain.count > 1))
        return;
    if (!option && str_starts(to.typed, "--") && str_contains(to.typed, "=")) {
        option = variable_name(to.typed + 2);
        to.prefix = str_format("--%s=", option);
    }
    if (option) {
        offer_values(to, option);
    } else if (to.typed[0] == '-') {
        if (!command)
            command = &command_check;
        option_help_list options = options_of(command->name);
        VEC_EACH(each, options)
            offer(to, str_format("--%s", each->name), each->help);
    } else if (command == &command_completion) {
        for (const struct embedded_file *file = completion_files; file->name; file++)
            offer(to, file->name + strlen("cuwhy."), "");
    } else if (!plain.count || command == &command_help) {
        for (const struct command *const *each = commands; *each; each++)
            offer(to, (*each)->name, (*each)->summary);
        for (const struct help_topic *topic = help_topics; command && topic->name; topic++)
            offer(to, topic->name, topic->summary);
        if (command)
            offer_findings(to);
    }
}

static enum exit_status run(const struct options *options)
{
    const char *shell = "";
    if (options->arguments.count)
        shell = options->arguments.items[0];
    if (str_equal(shell, "words") && options->arguments.count > 1) {
        complete(str_list_after(options->arguments, 1));
        return EXIT_CLEAN;
    }
    for (const struct embedded_file *file = completion_files; file->name; file++)
        if (str_equal(file->name, str_format("cuwhy.%s", shell))) {
            fputs((const char *)file->start, stdout);
            return EXIT_CLEAN;
        }
    return command_fail("completion takes bash, zsh or fish");
}

const struct command command_completion = {
    .name = "completion",
    .arguments = "SHELL",
    .summary = "print the completions for bash, zsh or fish",
    .description = "Prints the script that completes cuwhy's commands, options and ids. The "
                   "packages install it. For a\n"
                   "copied file:\n\n"
                   "  source <(cuwhy completion bash)    # or zsh, after compinit\n"
                   "  cuwhy completion fish | source",
    .run = run,
};
