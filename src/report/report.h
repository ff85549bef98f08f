/* The forms that a diagnosis is shown in. */
#pragma once

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "diff/compare.h"

enum view { VIEW_SUMMARY, VIEW_TREE, VIEW_FIX };

struct report_style {
    bool colour, verbose;
    enum view view;
};

void report_text(FILE *out, diagnosis_list diagnoses, const struct report_style *style);
void report_json(FILE *out, diagnosis_list diagnoses);
void report_text_comparison(FILE *out, const struct comparison *comparison,
                            const struct report_style *style);
void report_json_comparison(FILE *out, const struct comparison *comparison);
