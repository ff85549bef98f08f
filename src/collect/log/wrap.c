#include "collect/log/wrap.h"

#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "collect/log/frame.h"
#include "facts/log_patterns.h"

enum { NARROWEST = 40, WIDEST = 250, WIDEST_AT_WORDS = 132, SHAPES = 1 << 12, FREQUENT = 3 };

struct wrapping {
    size_t width; /* 0 for none */
    bool cuts;    /* it breaks at the width, even inside a word */
    bool is_sure; /* a margin shows the width */
};

static size_t columns(struct bytes text)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += (text.data[at] & 0xc0) != 0x80;
    return count;
}

static size_t shape_of(struct bytes line)
{
    size_t hash = 0;
    for (size_t at = 0; at < line.size; at++)
        if (!isxdigit(line.data[at]))
            hash = hash * 31 + line.data[at];
    return hash % SHAPES;
}

/* No line is wider than the wrap. `counts` leaves out the frequent lines, which may come from
 * another program. */
static struct wrapping by_widest(struct log_lines lines, const unsigned char *counts)
{
    static const unsigned char usual[] = {72, 76, 78, 79, 80, 100, 120, 132};
    size_t widest = 0, shape = 0, others = 0;
    for (const struct log_line *line = lines.items; line < lines.items + lines.count; line++) {
        size_t width = line->text.size < widest ? 0 : columns(line->text);
        if (width < widest || (counts && counts[shape_of(line->text)] == FREQUENT))
            continue;
        others = width > widest ? 0 : others + (shape_of(line->text) != shape);
        shape = shape_of(line->text);
        widest = width;
    }
    if (widest < NARROWEST || widest > WIDEST)
        return (struct wrapping){0};
    size_t enough = widest % 10 ? 2 : 1; /* a round width is likelier to be a setting */
    return (struct wrapping){widest, others >= enough || memchr(usual, (int)widest, sizeof usual)};
}

static struct wrapping of_piece(struct log_lines lines)
{
    unsigned char counts[SHAPES] = {0};
    for (size_t i = 0; i < lines.count; i++) {
        unsigned char *count = &counts[shape_of(lines.items[i].text)];
        if (*count < FREQUENT)
            ++*count;
    }
    struct wrapping of_all = by_widest(lines, NULL);
    struct wrapping of_rare = by_widest(lines, counts);
    return of_rare.cuts || (of_rare.width && !of_all.cuts) ? of_rare : of_all;
}

/* Takes a border, a column or padding off the line's end. The result is the room before it. */
static size_t take_margin(struct log_line *line, const struct log_line *next)
{
    enum { WIDEST_MARGIN = 60 };
    struct span margin;
    struct bytes text = line->text;
    if (text.size < NARROWEST || text.size > 2 * WIDEST ||
        !pattern_search(log_pattern_for_text("margin"), text,
                        text.size - min_size(text.size, WIDEST_MARGIN), &margin))
        return 0;
    line->body.size = margin.start;
    while (line->body.size && text.data[line->body.size - 1] == ' ')
        line->body.size--;
    bool is_in_box =
        next && (columns(next->text) == columns(text) || bytes_starts(next->text, "        "));
    return is_in_box ? columns(bytes_part(text, 0, margin.start)) : 0;
}

static size_t first_word(struct bytes text)
{
    return (size_t)(frame_after_words(text, 1).data - text.data);
}

static size_t last_word(struct bytes text)
{
    const unsigned char *space = memrchr(text.data, ' ', text.size);
    return text.size - (space ? (size_t)(space + 1 - text.data) : 0);
}

/* What follows the prefix that it shares with the line above. A plain word is no prefix. */
static struct bytes after_prefix(struct bytes above, struct bytes line)
{
    for (size_t words = frame_shared_words(above, line); words; words--) {
        struct bytes rest = frame_after_words(line, words);
        if (rest.size && !islower(rest.data[-1]))
            return (struct bytes){rest.data + 1, rest.size - 1};
    }
    return line;
}

static enum join join_of(const struct log_line *above, size_t used, struct bytes rest,
                         size_t indent, struct wrapping wrapping)
{
    struct bytes next = frame_after_indent(rest);
    size_t word = first_word(next);
    bool is_at_border =
        !isascii(bytes_u8(above->body, above->body.size - 1)) || !isascii(bytes_u8(next, 0));
    if (!above->was_broken || !word || is_at_border || used > wrapping.width ||
        used + 1 + word <= wrapping.width ||
        pattern_search(log_pattern_for_text("message-start"), next, 0, &(struct span){0}))
        return JOIN_NONE;
    bool is_folded = last_word(above->body) + word + indent > wrapping.width;
    if (used == wrapping.width && (wrapping.cuts || (wrapping.is_sure && is_folded)))
        return JOIN_DIRECTLY;
    bool is_label = memchr(next.data, ':', word - 1) || strchr("/.", next.data[0]);
    if (!wrapping.is_sure && (wrapping.width > WIDEST_AT_WORDS || is_label))
        return JOIN_NONE;
    bool ends_in_hyphen = bytes_u8(above->body, above->body.size - 1) == '-' &&
                          isalnum(bytes_u8(above->body, above->body.size - 2));
    return ends_in_hyphen ? JOIN_DIRECTLY : JOIN_WITH_SPACE;
}

/* Any text has a widest line, so that alone shows no wrap. */
static bool is_in_mid_sentence(struct bytes rest, struct wrapping wrapping)
{
    bool starts_sentence = isupper(bytes_u8(rest, 0)) && islower(bytes_u8(rest, 1));
    return wrapping.cuts ? !starts_sentence : islower(bytes_u8(rest, 0));
}

enum wrap_odds wrap_find(struct log_lines lines)
{
    struct wrapping piece = of_piece(lines), above = {0};
    bool changes = false, is_likely = false;
    for (size_t i = 0; i < lines.count; i++) {
        struct log_line *line = &lines.items[i];
        line->body = line->text;
        size_t room = take_margin(line, i + 1 < lines.count ? line + 1 : NULL);
        if (above.width) {
            const struct log_line *before = line - 1;
            struct bytes rest = after_prefix(before->text, line->body);
            size_t used = columns(
                (struct bytes){before->text.data, (size_t)(before->body.data - before->text.data) +
                                                      before->body.size});
            size_t indent = (size_t)(frame_after_indent(rest).data - line->text.data);
            bool is_repeat = shape_of(before->text) == shape_of(line->text);
            line->join =
                rest.size && !is_repeat ? join_of(before, used, rest, indent, above) : JOIN_NONE;
            if (line->join &&
                pattern_search(log_pattern_for_text("own-line"), line->text, 0, &(struct span){0}))
                line->join = JOIN_NONE;
            if (line->join)
                line->body = above.is_sure ? frame_after_indent(rest) : rest;
            is_likely |= line->join && (above.is_sure || is_in_mid_sentence(rest, above));
        }
        if (!line->join || !above.is_sure)
            above = room ? (struct wrapping){room, .is_sure = true} : piece;
        changes |= line->body.size != line->text.size || line->join;
    }
    if (!changes)
        return WRAP_NONE;
    return is_likely ? WRAP_LIKELY : WRAP_POSSIBLE;
}
