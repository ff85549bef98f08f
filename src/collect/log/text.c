#include "collect/log/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/pattern.h"
#include "evidence/log.h"
#include "facts/log_patterns.h"

enum { NARROWEST_WRAP = 40, WIDEST_WRAP = 200, MOST_LINES = LOG_TEXT_LARGEST_PIECE / 2 + 2 };

/* A physical line, after its characters are cleaned. */
struct raw_line {
    size_t start, length;
    unsigned long number;
    bool was_broken; /* it ended with a line end of the file itself */
};

static struct {
    char decoded[LOG_TEXT_LARGEST_PIECE + 1], joined[LOG_TEXT_LARGEST_PIECE + MOST_LINES + 1];
    struct raw_line raw[MOST_LINES];
    struct text_line lines[MOST_LINES];
    size_t size, raw_count;
} work;

static void end_line(unsigned long number, bool was_broken)
{
    struct raw_line *line = &work.raw[work.raw_count];
    line->length = work.size - line->start;
    line->number = number;
    line->was_broken = was_broken;
    if (line->length && work.raw_count + 1 < MOST_LINES)
        work.raw[++work.raw_count].start = work.size;
    else if (work.raw_count) /* an empty line ends a wrapped paragraph */
        work.raw[work.raw_count - 1].was_broken = false;
}

/* The length of the colour or title sequence that follows an escape character. */
static size_t sequence_length(struct bytes text)
{
    size_t at = 1;
    if (bytes_u8(text, 0) == '[') {
        while (at < text.size && text.data[at] >= 0x20 && text.data[at] < 0x40)
            at++;
        return at + (at < text.size && text.data[at] != '\n');
    }
    if (bytes_u8(text, 0) != ']')
        return bytes_u8(text, 0) == '(' ? 2 : 0;
    while (at < text.size && !strchr("\a\033\n", text.data[at]))
        at++;
    if (bytes_u8(text, at) == '\033')
        return at + 2;
    return at + (bytes_u8(text, at) == '\a');
}

/* Spellings of a character: typographic ones in UTF-8 and Windows-1252, and the escapes of JSON,
 * HTML and syslog. */
static const struct spelling {
    const char *written;
    char meant; /* 0: nothing */
    bool in_json_only;
} spellings[] = {
    {"\xe2\x80\x98", '\''}, {"\xe2\x80\x99", '\''},
    {"\xe2\x80\x9c", '"'},  {"\xe2\x80\x9d", '"'},
    {"\xe2\x80\x93", '-'},  {"\xe2\x80\x91", '-'},
    {"\xe2\x80\x94", '-'},  {"\xc2\xa0", ' '},
    {"\xe2\x80\xaf", ' '},  {"\xef\xbb\xbf", 0},
    {"\xe2\x80\x8b", 0},    {"\xef\xbf\xbd", 0},
    {"\xe2\x94\x82", '|'},  {"`", '\''},
    {"#012", '\r'},         {"#033", '\033'},
    {"&gt;", '>'},          {"&lt;", '<'},
    {"&quot;", '"'},        {"&#39;", '\''},
    {"\\u001b", '\033'},    {"\\x1b", '\033'},
    {"\\u003c", '<'},       {"\\u003e", '>'},
    {"\\u0026", '&'},       {"\\u2018", '\''},
    {"\\u2019", '\''},      {"\\u201c", '"'},
    {"\\u201d", '"'},       {"\\u00a0", ' '},
    {"\\\"", '"'},          {"\\'", '\''},
    {"\\\\", '\\', true},   {"\\n", '\r', true},
    {"\\r", '\r', true},    {"\\t", ' ', true},
    {"\\/", '/', true},     {"\x91", '\''},
    {"\x92", '\''},         {"\x93", '"'},
    {"\x94", '"'},          {"\xa0", ' '},
};

/* Reads one character, and returns how many bytes it took. */
static size_t take_character(struct bytes text, bool is_json, char *meant)
{
    *meant = (char)text.data[0];
    if (text.data[0] < 0x80 && !strchr("`#&\\", *meant))
        return 1;
    for (const struct spelling *spelling = spellings; spelling < spellings + COUNT_OF(spellings);
         spelling++)
        if (spelling->written[0] == *meant && (is_json || !spelling->in_json_only) &&
            bytes_starts(text, spelling->written)) {
            *meant = spelling->meant;
            return strlen(spelling->written);
        }
    if (text.data[0] < 0x80)
        return 1;
    size_t length = bytes_utf8_length(text);
    memcpy(work.decoded + work.size, text.data, length);
    work.size += length;
    *meant = 0; /* a stray byte is dropped */
    return length ? length : 1;
}

/* Docker's JSON lines and notebooks hold the program's line as one string. */
static struct bytes without_json_wrapping(struct bytes line, bool *is_json)
{
    static const char docker_key[] = "\"log\":";
    size_t indent = 0;
    while (bytes_u8(line, indent) == ' ')
        indent++;
    *is_json = bytes_starts(bytes_from(line, indent), "{\"") || bytes_u8(line, indent) == '"';
    ptrdiff_t key = *is_json ? bytes_find(line, bytes_of(docker_key)) : -1;
    if (key < 0)
        return line;
    line = bytes_from(line, (size_t)key + strlen(docker_key));
    line = bytes_from(line, bytes_u8(line, 0) == ' ' ? 2 : 1);
    size_t end = 0;
    while (end < line.size && line.data[end] != '"')
        end += line.data[end] == '\\' ? 2 : 1;
    line.size = end < line.size ? end : line.size;
    return line;
}

/* A progress bar that the terminal drew over would split the messages around it. */
static void return_carriage(unsigned long number, bool is_drawn_over)
{
    size_t start = work.raw[work.raw_count].start;
    struct bytes drawn = {(const unsigned char *)work.decoded + start, work.size - start};
    if (is_drawn_over && bytes_find(drawn, bytes_of("%|")) >= 0)
        work.size = start;
    end_line(number, false);
}

static void decode_line(struct bytes line, unsigned long number)
{
    bool is_json;
    line.size -= line.size && line.data[line.size - 1] == '\r';
    line = without_json_wrapping(line, &is_json);
    while (line.size) {
        char meant;
        bool is_return = line.data[0] == '\r';
        line = bytes_from(line, take_character(line, is_json, &meant));
        if (meant == '\033')
            line = bytes_from(line, sequence_length(line));
        else if (meant == '\r')
            return_carriage(number, is_return);
        else if (meant == '\t' || (meant >= ' ' && meant != 0x7f))
            work.decoded[work.size++] = (char)(meant == '\t' ? ' ' : meant);
    }
    end_line(number, !is_json);
}

/* The width that the piece may have been wrapped at, or 0; `is_exact` when lines were cut there. */
static size_t wrap_width(bool *is_exact)
{
    static const unsigned char usual[] = {72, 76, 78, 79, 80, 100, 120, 132};
    size_t widest = 0;
    size_t as_wide = 0;
    const struct raw_line *sample = NULL;
    for (const struct raw_line *line = work.raw; line < work.raw + work.raw_count; line++) {
        if (line->length > widest) {
            widest = line->length;
            sample = line;
            as_wide = 0;
        }
        /* Repeats of one message are as wide as each other too, but end alike. */
        as_wide += sample && line->length == widest && widest >= NARROWEST_WRAP &&
                   memcmp(work.decoded + line->start + widest - 16,
                          work.decoded + sample->start + widest - 16, 16) != 0;
    }
    if (widest < NARROWEST_WRAP || widest > WIDEST_WRAP)
        return 0;
    size_t enough = widest % 10 ? 2 : 1; /* a round width is likelier to be a setting */
    *is_exact = as_wide >= enough || memchr(usual, (int)widest, sizeof usual);
    return widest;
}

static bool starts_a_message(const char *line, size_t length)
{
    static const struct pattern *pattern;
    if (!pattern)
        pattern = pattern_for_text(str_format("\\A(?:%s)", log_pattern("message-start")));
    return pattern_search(pattern, (struct bytes){(const unsigned char *)line, length}, 0,
                          &(struct span){0});
}

/* What stood between two lines before any wrapping: nothing, a space or a line end. */
static const char *separator(const struct raw_line *line, const char *next, size_t next_length,
                             size_t width, bool is_exact)
{
    size_t word = 0;
    while (word < next_length && next[word] != ' ')
        word++;
    if (!width || !line->was_broken || starts_a_message(next, next_length))
        return "\n";
    if (is_exact && line->length == width)
        return "";
    /* Word wraps are seldom wide, and only a wrap leaves no room for the next word. */
    if (width > 100 || !word || line->length + 1 + word <= width || memchr(next, ':', word - 1) ||
        strchr("/.", next[0]))
        return "\n";
    const char *end = work.decoded + line->start + line->length;
    bool ends_in_hyphen = line->length > 1 && end[-1] == '-' && isalnum((unsigned char)end[-2]);
    return ends_in_hyphen ? "" : " ";
}

static size_t prefix_length(struct bytes line, int *rank)
{
    static const struct pattern *pattern;
    if (!pattern)
        pattern = pattern_for_text(str_format("\\G(?:[ \\t]*(?:%s))++", log_pattern("prefix")));
    struct span span;
    if (!pattern_search(pattern, line, 0, &span))
        return 0;
    struct span group;
    bool found;
    size_t innermost = 0; /* the program's own label counts, not the launcher's */
    for (size_t i = 0; pattern_group(pattern, i, &group, &found); i++)
        if (found && group.end - group.start < 8 && group.start >= innermost) {
            innermost = group.start;
            *rank = (int)strtol((const char *)line.data + group.start, NULL, 10);
        }
    return span.end;
}

struct log_text log_text_clean(struct bytes piece, unsigned long number)
{
    work.size = work.raw_count = work.raw[0].start = 0;
    piece.size = piece.size < LOG_TEXT_LARGEST_PIECE ? piece.size : LOG_TEXT_LARGEST_PIECE;
    while (piece.size) {
        const unsigned char *end = memchr(piece.data, '\n', piece.size);
        size_t length = end ? (size_t)(end - piece.data) : piece.size;
        decode_line((struct bytes){piece.data, length}, number++);
        piece = bytes_from(piece, length + 1);
    }
    work.decoded[work.size] = '\0';

    bool is_exact = false;
    size_t width = wrap_width(&is_exact);
    size_t size = 0;
    for (size_t i = 0; i < work.raw_count; i++) {
        const struct raw_line *raw = &work.raw[i];
        struct text_line line = {.number = raw->number, .rank = NO_RANK};
        const char *start = work.decoded + raw->start;
        size_t skipped =
            prefix_length((struct bytes){(const unsigned char *)start, raw->length}, &line.rank);
        const char *between = "";
        if (i)
            between = separator(raw - 1, start + skipped, raw->length - skipped, width, is_exact);
        if (i && !*between && start[0] != '>') /* the rest of a cut line has no prefix of its own */
            skipped = 0;
        if (i && *between != '\n')
            line.rank = work.lines[i - 1].rank;
        if (*between)
            work.joined[size++] = *between;
        line.start = size;
        work.lines[i] = line;
        memcpy(work.joined + size, start + skipped, raw->length - skipped);
        size += raw->length - skipped;
    }
    return (struct log_text){
        {(const unsigned char *)work.joined, size}, work.lines, work.raw_count};
}

const struct text_line *log_text_line_at(const struct log_text *text, size_t offset)
{
    size_t low = 0;
    for (size_t high = text->line_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (text->lines[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return &text->lines[low];
}
