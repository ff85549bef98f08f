/* The sections of the text report. */
#pragma once

#include "diagnose/diagnose.h"
#include "report/terminal.h"

void text_summary(const struct terminal *terminal, const struct diagnosis *diagnosis);
void text_tree(const struct terminal *terminal, const struct evidence *evidence);
/* The first line: what the target is. */
void text_heading(const struct terminal *terminal, const struct evidence *evidence);
/* "13.1.0.3 (CUDA 13.0)", or "" when nothing is known. */
const char *text_version(const struct object *object);
