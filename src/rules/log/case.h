/* What the rules for logs share. A rule turns a clue into a suspect: a cause from data/causes,
 * filled with values. The suspects are then folded into findings. */
#pragma once

#include "evidence/finding.h"
#include "evidence/log.h"
#include "facts/table.h"

/* A lighter suspect is dropped when a heavier error explains it. */
enum weight { WEIGHT_CONSEQUENCE, WEIGHT_SYMPTOM, WEIGHT_CAUSE, WEIGHT_ROOT };

struct suspect {
    const struct clue *clue;
    struct finding *finding;
    enum weight weight;
    const char *group;   /* suspects of one id and group are one fault */
    const char *subject; /* what a title of several would list */
    bool excuses;        /* the program's own fault, which explains symptoms too */
};

struct log_case {
    const struct log *log;
    value_list context;
    VEC(struct suspect *) suspects;
};

/* A clue with the values that a rule has added; they start as the context's and its own. */
struct lead {
    const struct clue *clue;
    value_list values;
};

bool clue_has_rule(const struct clue *clue, const char *rule);

const char *lead_get(const struct lead *lead, const char *name);
/* NULL `text` makes the value unknown. */
void lead_set(struct lead *lead, const char *name, const char *text);
void lead_flag(struct lead *lead, const char *name, bool holds);
struct lead lead_from(const struct log_case *the_case, const struct clue *clue);

struct suspect *suspect_from_record(struct log_case *the_case, const struct lead *lead,
                                    const struct row *cause);
/* By the cause's name in data/causes. */
struct suspect *suspect_add(struct log_case *the_case, const struct lead *lead, const char *cause);
/* Whether the context and the clue's line allow the record. */
bool record_applies(const struct row *record, const struct lead *lead);
struct conclusions suspects_fold(const struct log_case *the_case);

void log_missing_library(struct log_case *the_case, struct lead *lead);
void log_version_node(struct log_case *the_case, struct lead *lead);
void log_built_and_loaded(struct log_case *the_case, struct lead *lead);
void log_undefined_symbol(struct log_case *the_case, struct lead *lead);
void log_link_undefined(struct log_case *the_case, struct lead *lead);
void log_link_not_found(struct log_case *the_case, struct lead *lead);
void log_link_needed(struct log_case *the_case, struct lead *lead);
void log_architecture(struct log_case *the_case, struct lead *lead);
void log_ptx_version(struct log_case *the_case, struct lead *lead);
void log_host_compiler(struct log_case *the_case, struct lead *lead);
void log_status(struct log_case *the_case, struct lead *lead);
void log_xid(struct log_case *the_case, struct lead *lead);
/* These look at the whole log, after the rest. */
void log_nccl_versions(struct log_case *the_case);
void log_ranks(struct log_case *the_case);
