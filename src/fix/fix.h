/* Proposes a change, diagnoses again under it, and keeps it only if the findings go. */
#pragma once

#include "diagnose/diagnose.h"
#include "fix/links.h"

struct fix_options {
    str_list search_folders;
    const char *link_folder; /* NULL: no links may be made */
    bool is_thorough;
};

/* Adds what it finds to the evidence and the findings. False when the links cannot be written. */
bool fix_search(const struct diagnosis_request *request, const struct fix_options *options,
                struct diagnosis *diagnosis, struct error *error);
/* A diagnosis, with a short search. */
diagnoser fix_diagnose;
/* For those findings of a run that a check of its program shows too. */
void fix_run(const struct diagnosis_request *request, struct diagnosis *run);
