/* The line of the user's code behind a call of the driver. */
#pragma once

#include <sys/types.h>

#include "evidence/site.h"

/* Stops only `thread`, which waits inside the call. No other thread of cuwhy may wait for children
 * or take stacks meanwhile. A thread without a line of the user's gets that of the Python thread
 * that waits for it, whose frames then follow its own. */
struct site site_take(pid_t process, pid_t thread);
