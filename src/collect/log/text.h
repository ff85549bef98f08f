/* Turns a piece of a saved log back into what the program printed: no colours, escapes, quoting,
 * time stamps or hard wraps. It reuses its own memory, since a log can be of any size. */
#pragma once

#include "base/bytes.h"

/* Where a line of the file, or a part of one, begins in the clean text. */
struct text_line {
    size_t start;
    unsigned long number;
    int rank;
};

struct log_text {
    struct bytes clean;
    struct text_line *lines;
    size_t line_count;
};

enum { LOG_TEXT_LARGEST_PIECE = 96 << 10 };

/* The result lasts until the next call. */
struct log_text log_text_clean(struct bytes piece, unsigned long first_number);
const struct text_line *log_text_line_at(const struct log_text *text, size_t offset);
