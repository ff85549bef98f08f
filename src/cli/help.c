#include <stdio.h>

#include "base/embedded.h"
#include "cli/command.h"
#include "cli/manual.h"
#include "diagnose/target.h"
#include "evidence/snapshot.h"
#include "facts/explanations.h"

extern const struct embedded_file notice_files[], schema_files[];

static void print_findings(void)
{
    explanation_list all = explanations_all();
    VEC_EACH(each, all)
        printf("%-31s%s\n", each->id, each->summary);
}

static void print_report_schema(void)
{
    fputs((const char *)schema_files->start, stdout);
}

static void print_snapshot_schema(void)
{
    fputs(snapshot_schema(target_subjects()), stdout);
}

static void print_notices(void)
{
    fputs((const char *)notice_files->start, stdout);
}

const struct help_topic help_topics[] = {
    {"findings", "the ids of all findings", print_findings},
    {"report-schema", "the JSON Schema of --format json", print_report_schema},
    {"snapshot-schema", "the JSON Schema of a snapshot", print_snapshot_schema},
    {"notices", "the licences of the libraries that are linked in", print_notices},
    {0}};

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
    if (command == &command_help) {
        puts("\ntopics:");
        for (const struct help_topic *topic = help_topics; topic->name; topic++)
            printf("  %-22s%s\n", topic->name, topic->summary);
    }
    puts("\noptions:");
    option_help_list options = options_of(command ? command->name : NULL);
    VEC_EACH(option, options)
        printf("  %-22s%s\n", option->usage, option->help);
    puts("\nexit status: 0 no error found, 1 errors found (diff: differences), 2 bad usage or "
         "unreadable input");
}

static enum exit_status run(const struct options *options)
{
    const char *name = NULL;
    if (options->arguments.count)
        name = options->arguments.items[0];
    const struct explanation *explanation = explanations_find(name);
    const struct help_topic *topic = help_topics;
    while (topic->name && !str_equal(topic->name, name))
        topic++;
    bool wants_manual = options->format == FORMAT_MAN || options->format == FORMAT_MARKDOWN;
    if (wants_manual && !name)
        manual_commands(options->format);
    else if (wants_manual && topic->print == print_findings)
        manual_findings(options->format);
    else if (!name || command_find(name))
        help_print_usage(command_find(name));
    else if (explanation)
        printf("%s: %s\n\n%s\n", explanation->id, explanation->summary, explanation->text);
    else if (topic->name)
        topic->print();
    else
        return command_fail(
            "no command or finding is named '%s'; `cuwhy help findings` lists the findings", name);
    return EXIT_CLEAN;
}

const struct command command_help = {
    .name = "help",
    .arguments = "[COMMAND|ID]",
    .summary = "show usage, or explain a finding; `help findings` lists them",
    .description =
        "Shows the usage of a command, the long explanation of a finding's id, or a topic: "
        "findings,\n"
        "report-schema, snapshot-schema or notices. The whole manual is in the program too:\n\n"
        "  cuwhy help --format man | man -l -",
    .run = run,
};
