/* Stops threads of other processes for a moment, with ptrace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/str.h"

struct held_thread {
    pid_t process, id;
    bool is_stopped;
    int refusal;             /* ptrace's errno */
    int signal;              /* the one that it was about to get */
    uint64_t thread_pointer; /* the register that leads to its TLS */
};
typedef VEC(struct held_thread) held_list;

/* Calls `work` while the threads are stopped. A child's exit status stays for its own wait, but no
 * other thread of cuwhy may wait for children meanwhile: it would be told of the stops. */
void hold_threads(held_list threads, void (*work)(void *context), void *context);
/* Why a thread was not stopped. */
const char *hold_problem(const struct held_thread *thread);
