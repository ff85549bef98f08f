#include "base/escape.h"

#include <stdint.h>
#include <string.h>

#include "base/bytes.h"
#include "base/str.h"

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t shortest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return !is_control(*text);
    size_t length = bytes_utf8_length((struct bytes){text, strnlen((const char *)text, 4)});
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (text[i] & 0x3fU);
    bool valid = code >= shortest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    if (!valid || is_control(code))
        return 0;
    return length;
}

const char *escape_text(const char *text)
{
    str_builder result = {0};
    while (*text) {
        size_t length = printable_length((const unsigned char *)text);
        if (length)
            str_append(&result, text, length);
        else
            str_append_format(&result, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    return str_finish(&result);
}

const char *escape_shell(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*text && text[strspn(text, plain)] == '\0')
        return text;
    return str_format("'%s'", str_replace(text, "'", "'\\''"));
}

const char *escape_html(const char *text)
{
    str_builder result = {0};
    for (text = escape_text(text); *text; text++) {
        if (strchr("&<>\"'", *text))
            str_append_format(&result, "&#%d;", *text);
        else
            str_append(&result, text, 1);
    }
    return str_finish(&result);
}
