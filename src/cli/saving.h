/* Writes a snapshot to the file or folder that the user named. */
#pragma once

#include "cli/session.h"

bool saving_is_folder(const char *path);
/* Call it before long work. Prints the reason if the file cannot be written; a NULL name passes. */
bool saving_can_write(const char *name, const char *working_folder);
/* In a folder, the file is named after the host, and after `rank` unless that is NO_RANK. */
enum exit_status saving_save(const struct options *options, const char *output,
                             const char *working_folder, const struct diagnosis *diagnosis,
                             int rank);
