/* Writes text for a person. All that passes through is escaped, so no file can steer a terminal or
 * a browser. */
#pragma once

#include <stdio.h>

#include "report/report.h"

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_RED, INK_YELLOW, INK_BLUE, INK_GREEN };

enum markup { MARKUP_NONE, MARKUP_ANSI, MARKUP_HTML };

struct terminal {
    FILE *out;
    enum markup markup;
    bool verbose;
    struct redaction *redaction;
    enum shell shell;
};

struct terminal terminal_start(FILE *out, const struct report_style *style);
/* A text as terminal_write would put it, without its ink. */
const char *terminal_escape(const struct terminal *terminal, const char *text);

void terminal_write(const struct terminal *terminal, enum ink ink, const char *format, ...)
    PRINTF_LIKE(3, 4);
void terminal_end_line(const struct terminal *terminal);
/* A green "ok" stands for SEVERITY_QUIET. */
enum ink terminal_ink(enum severity severity);
