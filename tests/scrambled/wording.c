/* Takes the place of src/evidence/wording.c in cuwhy-scrambled. */
#include "evidence/wording.h"

#include "base/str.h"

/* No two are alike, so code that compares titles fails as well as code that parses them. */
const char *wording_of_claim(const char *text)
{
    static unsigned long count;
    (void)text;
    return str_format("scrambled %lu", ++count);
}

/* Equal texts stay equal, since a fix that is only a sentence is listed once. */
const char *wording_of_fix(const char *text)
{
    str_builder hex = {0};
    for (; *text; text++)
        str_append_format(&hex, "%02x", (unsigned char)*text);
    return str_finish(&hex);
}
