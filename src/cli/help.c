#include <stdio.h>

#include "cli/command.h"
#include "facts/explanations.h"

void help_print_usage(const struct command *command)
{
    if (command) {
        printf("usage: cuwhy %s [OPTIONS] %s\n\n%s\n", command->name, command->arguments,
               command->description);
    } else {
        puts("cuwhy tells you why a CUDA program will not build, load or run, and how to fix "
             "it.\n\nusage: cuwhy [COMMAND] [OPTIONS] [TARGET...]\n\ncommands:");
        for (const struct command *const *each = commands; *each; each++)
            printf("  %-22s%s\n", str_format("%s %s", (*each)->name, (*each)->arguments),
                   (*each)->summary);
    }
    puts("\noptions:");
    options_print_help(command ? command->name : NULL);
    puts("\nexit status: 0 no error found, 1 errors found (diff: differences), 2 bad usage or "
         "unreadable input");
}

static enum exit_status run(const struct options *options)
{
    const char *topic = options->arguments.count ? options->arguments.items[0] : NULL;
    const struct explanation *explanation = explanations_find(topic);
    if (!topic || command_find(topic)) {
        help_print_usage(command_find(topic));
    } else if (explanation) {
        printf("%s: %s\n\n%s\n", explanation->id, explanation->summary, explanation->text);
    } else if (str_equal(topic, "findings")) {
        explanation_list all = explanations_all();
        VEC_EACH(each, all)
            printf("%-31s%s\n", each->id, each->summary);
    } else {
        return command_fail(
            "no command or finding is named '%s'; `cuwhy help findings` lists the findings", topic);
    }
    return EXIT_CLEAN;
}

const struct command command_help = {
    .name = "help",
    .arguments = "[COMMAND|ID]",
    .summary = "show usage, or explain a finding; `help findings` lists them",
    .description = "Shows the usage of a command, or the long explanation of a finding's id.",
    .run = run,
};
