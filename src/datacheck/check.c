#include "datacheck/check.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

static size_t failure_count;

void check_fail(const char *place, const char *format, ...)
{
    fprintf(stderr, "%s: %s\n", place, STR_FORMAT_REST(format));
    failure_count++;
}

size_t check_failure_count(void)
{
    return failure_count;
}

const char *check_pattern_problem(const char *pattern)
{
    int status;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &status, &offset, NULL);
    if (code) {
        pcre2_code_free(code);
        return NULL;
    }
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(status, message, sizeof message);
    return str_format("%s at byte %zu", (const char *)message, offset);
}
