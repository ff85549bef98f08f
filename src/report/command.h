/* The one place that turns a fix's actions into what the user pastes. */
#pragma once

#include "evidence/evidence.h"
#include "report/shell.h"

/* Where the fix will be carried out. */
struct command_style {
    enum shell shell;
    const struct python_environment *python; /* the one that pip must reach, or NULL */
    bool is_dockerfile;
    bool is_unattended;
};

struct command_style command_style_of(const struct evidence *evidence, enum shell shell);
/* A command, text for a build file, or the lines of a Dockerfile. None when there is nothing to
 * paste. */
str_list command_lines(action_list actions, const struct command_style *style);
/* The same as one text, or NULL. */
const char *command_write(action_list actions, const struct command_style *style);
/* Whether that text is a command that fixes something and may run unattended. */
bool command_can_run(action_list actions);
