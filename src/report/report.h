/* The forms that a diagnosis is shown in. */
#pragma once

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "diff/compare.h"
#include "report/redact.h"
#include "report/shell.h"

enum view { VIEW_SUMMARY, VIEW_TREE, VIEW_FIX };

struct report_style {
    bool colour, verbose;
    enum view view;
    struct redaction *redaction; /* NULL hides nothing */
    enum shell shell;            /* the one that the user will paste a fix into */
    const char *edition;         /* cuwhy's version and that of its tables */
};

typedef void report_writer(FILE *out, diagnosis_list diagnoses, const struct report_style *style);
typedef void comparison_writer(FILE *out, const struct comparison *comparison,
                               const struct report_style *style);

report_writer report_text, report_json, report_markdown, report_html;
comparison_writer report_text_comparison, report_json_comparison, report_markdown_comparison,
    report_html_comparison;
