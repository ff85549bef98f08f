/* Gives each message of a log to the rule that its signature names. */
#pragma once

#include "rules/log/analysis.h"

struct log_rule {
    const char *name;
    /* NULL for messages that other rules only look for. */
    void (*apply)(struct analysis *analysis, struct message *message);
    const char *needs; /* the values that each of its messages has */
    const char *gives; /* the values that it adds for the templates */
};

/* A NULL name ends them. */
extern const struct log_rule log_rules[];

/* NULL for an unknown name. */
const struct log_rule *log_rule_find(const char *name);
/* The first value that the rule needs and the clue lacks, or NULL. */
const char *log_rule_missing_value(const struct log_rule *rule, const struct clue *clue);
/* Runs all the rules, and leaves their candidates in the result. */
struct analysis log_analyse(const struct log *log, const char *quote_prefix);
