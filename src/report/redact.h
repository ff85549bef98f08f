/* Hides the user's and the host's names. */
#pragma once

#include "evidence/shape.h"

struct redaction {
    str_list names, replacements;
};

/* The host's name becomes one that still tells it from others. */
struct redaction redaction_for(const char *host, const char *user, const char *home);
text_filter redact;
