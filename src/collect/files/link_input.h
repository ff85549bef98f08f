/* Object files and static archives. */
#pragma once

#include "collect/collector.h"

bool link_input_is(struct fs *fs, const char *path);
bool link_input_collect(struct collector *collector, const char *path, struct error *error);
