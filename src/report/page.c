#include "report/page.h"

#include "base/embedded.h"

extern const struct embedded_file style_files[];

struct terminal page_start(FILE *out, const struct report_style *style, const char *title)
{
    struct terminal page = terminal_start(out, style);
    page.markup = MARKUP_HTML;
    page_write(&page,
               "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
               "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
               "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
               "'unsafe-inline'\">\n"
               "<title>cuwhy: %</title>\n",
               title);
    fprintf(out, "<style>\n%s</style>\n<main>\n", style_files->start);
    return page;
}

void page_write(const struct terminal *page, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (; *markup; markup++) {
        if (*markup == '%')
            fputs(terminal_escape(page, str_or(va_arg(texts, const char *), "")), page->out);
        else
            fputc(*markup, page->out);
    }
    va_end(texts);
}

void page_end(const struct terminal *page, const struct report_style *style)
{
    page_write(page, "<footer>%</footer>\n</main>\n</html>\n", style->edition);
}
