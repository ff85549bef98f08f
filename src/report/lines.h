/* The lines of a summary, in three aligned columns. */
#pragma once

#include "report/terminal.h"

struct line {
    const char *label, *value, *detail;
    enum colour colour;
};
typedef VEC(struct line) line_list;

/* `detail` may be NULL. */
void lines_add(line_list *lines, const char *label, const char *value, const char *detail);
void lines_write(const struct terminal *terminal, line_list lines);
