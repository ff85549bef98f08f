/* One HTML page that needs no other file and runs no script. */
#pragma once

#include "report/terminal.h"

struct terminal page_start(FILE *out, const struct report_style *style, const char *title);
/* Writes markup. Each % in it takes the next of the texts that follow, escaped. */
void page_write(const struct terminal *page, const char *markup, ...);
void page_end(const struct terminal *page, const struct report_style *style);
