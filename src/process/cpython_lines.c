/* The formats are those of CPython's Objects/lnotab_notes.txt and InternalDocs/code_objects.md. */
#include "process/cpython_lines.h"

/* Pairs of steps; the line changes after the bytes. */
static int64_t line_in_3_9(struct bytes table, int64_t line, int64_t offset)
{
    for (size_t at = 0; at + 1 < table.size; at += 2) {
        offset -= bytes_u8(table, at);
        if (offset < 0)
            break;
        line += (int8_t)bytes_u8(table, at + 1);
    }
    return line;
}

/* Pairs of steps; the line changes before the bytes. */
static int64_t line_in_3_10(struct bytes table, int64_t line, int64_t offset)
{
    enum { NO_LINE = 0x80 };
    for (size_t at = 0; at + 1 < table.size; at += 2) {
        bool has_line = bytes_u8(table, at + 1) != NO_LINE;
        if (has_line)
            line += (int8_t)bytes_u8(table, at + 1);
        offset -= bytes_u8(table, at);
        if (offset < 0)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits to a byte, the lowest first; the sign is the lowest bit of all. */
static int64_t signed_number(struct bytes table, size_t at)
{
    int64_t value = 0;
    for (unsigned shift = 0; shift < 36; shift += 6, at++) {
        value |= (int64_t)(bytes_u8(table, at) & 63) << shift;
        if (!(bytes_u8(table, at) & 64))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set. It holds the entry's form and how many
 * units of two bytes it covers. */
static int64_t line_since_3_11(struct bytes table, int64_t line, int64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    for (size_t at = 0; at < table.size; at++) {
        int head = bytes_u8(table, at);
        int form = head >> 3 & 15;
        if (!(head & 128))
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(table, at + 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        offset -= 2 * (int64_t)((head & 7) + 1);
        if (offset < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

unsigned cpython_line(unsigned minor, struct bytes table, int64_t first_line, int64_t offset)
{
    int64_t line;
    if (offset < 0) /* it has not begun */
        line = first_line;
    else if (minor == 9)
        line = line_in_3_9(table, first_line, offset);
    else if (minor == 10)
        line = line_in_3_10(table, first_line, offset);
    else
        line = line_since_3_11(table, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}
