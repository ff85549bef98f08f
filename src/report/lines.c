#include "report/lines.h"

#include <string.h>

void lines_add(line_list *lines, const char *label, const char *value, const char *detail)
{
    VEC_PUSH(*lines, (struct line){label, value, detail, COLOUR_PLAIN});
}

void lines_write(const struct terminal *terminal, line_list lines)
{
    int labels = 0;
    int values = 0;
    VEC_EACH(line, lines) {
        if ((int)strlen(line->label) > labels)
            labels = (int)strlen(line->label);
        if (line->detail && (int)strlen(line->value) > values)
            values = (int)strlen(line->value);
    }
    VEC_EACH(line, lines) {
        terminal_write(terminal, COLOUR_PLAIN, "  %-*s  ", labels, line->label);
        terminal_write(terminal, line->colour, "%-*s", line->detail ? values : 0, line->value);
        if (line->detail)
            terminal_write(terminal, COLOUR_FAINT, "  %s", line->detail);
        terminal_end_line(terminal);
    }
}
