/* A constant descriptor for each command. */
#pragma once

#include "cli/options.h"

enum exit_status { EXIT_CLEAN = 0, EXIT_FOUND_ERRORS = 1, EXIT_UNUSABLE = 2 };

struct command {
    const char *name, *arguments, *summary, *description;
    enum exit_status (*run)(const struct options *options);
    bool settles_itself; /* it calls command_settle, once a child can no longer inherit that */
};

extern const struct command command_check, command_tree, command_explain, command_snapshot,
    command_diff, command_run, command_fix, command_verify, command_completion, command_help;
/* NULL ends it. */
extern const struct command *const commands[];

const struct command *command_find(const char *name);
/* Sets the limits and signals that cuwhy works with. */
void command_settle(void);
/* Prints the message on standard error. */
enum exit_status command_fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* cuwhy's version, then the date and the reach of its tables. */
str_list command_edition(void);
/* The usage of a command, or of cuwhy when it is NULL. */
void help_print_usage(const struct command *command);

/* What `help` knows beside commands and findings. A NULL name ends them. */
struct help_topic {
    const char *name, *summary;
    void (*print)(void);
};
extern const struct help_topic help_topics[];
