/* Removes the audit module's folder once nothing that the command left running can need it. */
#pragma once

#include "process/descendants.h"

/* Starts a process that waits for `users`, and then for all others that have a file of `folder`
 * mapped or name one in their environment. It then calls `remove`, as it does when told to end. */
void cleaner_start(const char *folder, pid_list users, void (*remove)(const char *folder));
