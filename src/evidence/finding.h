/* What the rules conclude. */
#pragma once

#include "base/str.h"

/* Ordered by weight. Nothing is reported at SEVERITY_QUIET. */
enum severity { SEVERITY_QUIET, SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

/* A variable's new value; NULL unsets it. */
struct setting {
    const char *name, *value;
};

typedef VEC(struct setting) setting_list;

struct fix {
    const char *text, *command;
    setting_list settings;
    bool proven;
    bool is_lasting; /* another form of the fix before it, which outlasts the shell */
};
typedef VEC(struct fix) fix_list;

/* What the search for a fix learnt about one finding. */
struct proof {
    const char *subject; /* see finding_subject */
    fix_list fixes;
    const char *obstacle; /* why none is proven */
};

struct object;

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
    fix_list fixes;
    VEC(const struct object *) suspects; /* another copy of one of them may mend it */
    bool shows_evidence;                 /* even as a note */
    const char *place; /* from verify: "library", "driver", "card", "driver-or-card" or "unknown" */

    /* For a finding from a log. */
    unsigned long line, count;
    VEC(struct alternative) alternatives;
};

struct unchecked {
    const char *what, *why;
    const char *leaves_open; /* the id of a finding that it may hide */
};

/* How one GPU will fare. */
struct verdict {
    const char *gpu;
    int sm;
    enum severity severity;
    const char *text;
    ptrdiff_t gpu_index; /* the two parts of `gpu` */
    const char *gpu_model;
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
void finding_suspect(struct finding *finding, const struct object *object);
/* Its id and what it is about, in words that outlast a rewording of its title. */
const char *finding_subject(const struct finding *finding);
/* NULL when it has none. */
const struct fix *finding_proven_fix(const struct finding *finding);
/* Puts a proof's fixes before those that were only reasoned. */
void finding_take_proof(struct finding *finding, const struct proof *proof);
/* For a POSIX shell. */
const char *setting_command(const struct setting *setting);
struct unchecked *unchecked_add(struct conclusions *conclusions, const char *what,
                                const char *why_format, ...) PRINTF_LIKE(3, 4);
size_t conclusions_count(const struct conclusions *conclusions, enum severity severity);
/* The worst severity above a note, or SEVERITY_QUIET. */
enum severity conclusions_alarm(const struct conclusions *conclusions);
/* Errors first; within a severity, the order of the rules, which is that of cause and effect. */
void conclusions_sort(struct conclusions *conclusions);
void conclusions_drop(struct conclusions *conclusions, str_list ids);
