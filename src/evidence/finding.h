/* What the rules conclude. */
#pragma once

#include "base/str.h"

/* Ordered by weight. Nothing is reported at SEVERITY_QUIET. */
enum severity { SEVERITY_QUIET, SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

/* A variable's new value; NULL unsets it. */
struct setting {
    const char *name, *value;
};

struct fix {
    const char *text, *command;
    VEC(struct setting) settings;
    bool proven;
};

/* Another cause that the same evidence allows. */
struct alternative {
    const char *id, *text;
};

struct finding {
    const char *id;
    enum severity severity;
    const char *title;
    str_list evidence;
    const char *symptom;
    VEC(struct fix) fixes;
    bool shows_evidence; /* even as a note */
    const char *place; /* from verify: "library", "driver", "card", "driver-or-card" or "unknown" */

    /* For a finding from a log. */
    unsigned long line, count;
    VEC(struct alternative) alternatives;
};

struct unchecked {
    const char *what, *why;
};

/* How one GPU will fare. */
struct verdict {
    const char *gpu;
    int sm;
    enum severity severity;
    const char *text;
};

/* What an image asks of any host. */
struct needs {
    const char *driver;
    str_list gpus;
};

struct conclusions {
    VEC(struct finding *) findings;
    VEC(struct unchecked) unchecked;
    VEC(struct verdict) verdicts;
    struct needs needs;
};

const char *severity_name(enum severity severity);
/* SEVERITY_QUIET for any other word. */
enum severity severity_parse(const char *name);
enum severity severity_lower(enum severity a, enum severity b);

struct finding *finding_add(struct conclusions *conclusions, enum severity severity, const char *id,
                            const char *title_format, ...) PRINTF_LIKE(4, 5);
void finding_add_evidence(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
/* `command` may be NULL. */
struct fix *finding_add_fix(struct finding *finding, const char *command, const char *text_format,
                            ...) PRINTF_LIKE(3, 4);
/* Makes one of its fixes the first. */
void finding_prefer_fix(struct finding *finding, struct fix *fix);
bool finding_has_alternative(const struct finding *finding, const char *id);
/* Adds to its command the words of another that it lacks. */
void fix_add_words(struct fix *fix, const char *command);
/* A fix that sets or unsets one variable. */
struct fix *finding_add_setting(struct finding *finding, const char *name, const char *value,
                                const char *text);
void unchecked_add(struct conclusions *conclusions, const char *what, const char *why_format, ...)
    PRINTF_LIKE(3, 4);
size_t conclusions_count(const struct conclusions *conclusions, enum severity severity);
/* Errors first; within a severity, the order of the rules, which is that of cause and effect. */
void conclusions_sort(struct conclusions *conclusions);
void conclusions_drop(struct conclusions *conclusions, str_list ids);
