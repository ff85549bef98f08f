#include "report/terminal.h"

#include "base/escape.h"

struct terminal terminal_start(FILE *out, const struct report_style *style)
{
    return (struct terminal){out, style->colour ? MARKUP_ANSI : MARKUP_NONE, style->verbose,
                             style->redaction, style->shell};
}

const char *terminal_escape(const struct terminal *terminal, const char *text)
{
    text = redact(text, terminal->redaction);
    return terminal->markup == MARKUP_HTML ? escape_html(text) : escape_text(text);
}

void terminal_write(const struct terminal *terminal, enum ink ink, const char *format, ...)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1",      [INK_FAINT] = "2",   [INK_RED] = "1;31",
        [INK_YELLOW] = "1;33", [INK_BLUE] = "1;36", [INK_GREEN] = "32"};
    static const char *const classes[] = {
        [INK_BOLD] = "bold",      [INK_FAINT] = "faint", [INK_RED] = "error",
        [INK_YELLOW] = "warning", [INK_BLUE] = "note",   [INK_GREEN] = "quiet"};
    const char *text = terminal_escape(terminal, STR_FORMAT_REST(format));
    if (!terminal->markup || ink == INK_PLAIN || !*text)
        fputs(text, terminal->out);
    else if (terminal->markup == MARKUP_ANSI)
        fprintf(terminal->out, "\033[%sm%s\033[0m", codes[ink], text);
    else
        fprintf(terminal->out, "<span class=\"%s\">%s</span>", classes[ink], text);
}

void terminal_end_line(const struct terminal *terminal)
{
    fputc('\n', terminal->out);
}

enum ink terminal_ink(enum severity severity)
{
    static const enum ink inks[] = {[SEVERITY_QUIET] = INK_GREEN,
                                    [SEVERITY_NOTE] = INK_BLUE,
                                    [SEVERITY_WARNING] = INK_YELLOW,
                                    [SEVERITY_ERROR] = INK_RED};
    return inks[severity];
}
