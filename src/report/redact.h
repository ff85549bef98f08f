/* Hides the names of users and hosts. */
#pragma once

#include "evidence/evidence.h"
#include "evidence/shape.h"

struct redaction {
    str_list names, replacements;
};

/* Any name may be NULL. */
void redaction_add_user(struct redaction *redaction, const char *user, const char *home);
void redaction_add_host(struct redaction *redaction, const char *host);
/* All the hosts that it names. */
void redaction_add_evidence(struct redaction *redaction, const struct evidence *evidence);
/* A name that still tells the host from others, and keeps a node's number. */
const char *redaction_alias(const char *host);
/* Its context is the struct redaction, which learns the names that a text gives away. With NULL, it
 * hides nothing. */
text_filter redact;
