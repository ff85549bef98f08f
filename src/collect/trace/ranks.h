/* Which processes are the ranks of a job. */
#pragma once

#include "collect/trace/records.h"

/* Sets the rank from a launcher's variables, or to NO_RANK. With nested launchers the innermost
 * counts. */
void ranks_read(struct traced_process *process, str_list settings);
void ranks_assign(record_list records);
