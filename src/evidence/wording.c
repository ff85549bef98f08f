#include "evidence/wording.h"

const char *wording_of_claim(const char *text)
{
    return text;
}

const char *wording_of_fix(const char *text)
{
    return text;
}
