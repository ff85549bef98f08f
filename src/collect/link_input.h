/* Object files and static archives. */
#pragma once

#include "collect/survey.h"

bool link_input_is(struct fs *fs, const char *path);
bool link_input_collect(struct survey *survey, const char *path, struct error *error);
