/* Reads a start-up script as a shell would, as far as that goes without running anything. */
#pragma once

#include "base/environment.h"
#include "fs/fs.h"

struct shell {
    struct fs *fs;
    struct environment *environment; /* exports and `cd` change it */
    str_list locals;                 /* NAME=VALUE */
    str_list doubts; /* the variables that it may set in a way that cannot be followed */
    int depth;
};

/* `arguments` starts with $0. Gives the command that it ends in, or none. */
str_list shell_run(struct shell *shell, const char *script, str_list arguments);
const char *shell_variable(const struct shell *shell, const char *name);

/* words.c: one command's words, with quotes undone and variables filled in. It moves `at` to the
 * separator that ends them. What cannot be known becomes SHELL_UNKNOWN. */
#define SHELL_UNKNOWN "\001"
str_list shell_words(const struct shell *shell, const char **at, str_list arguments);
