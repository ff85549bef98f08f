/* Writes a snapshot where the user says. */
#pragma once

#include "cli/session.h"

bool saving_is_to_folder(const char *path);
/* Asked before work that may take days. It says why not; a NULL name is fine. */
bool saving_can_write(const char *name, const char *working_folder);
/* In a folder, the file is named after the host, and after `rank` unless that is NO_RANK. */
enum exit_status saving_save(const struct options *options, const char *output,
                             const char *working_folder, const struct diagnosis *diagnosis,
                             int rank);
