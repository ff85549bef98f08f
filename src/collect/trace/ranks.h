/* Which processes are the ranks of a job. */
#pragma once

#include "collect/trace/records.h"

/* By a launcher's variables, of which the nearest launcher's count; NO_RANK without any. */
void ranks_read(struct traced_process *process, str_list settings);
void ranks_assign(record_list records);
