/* What the audit module writes and cuwhy reads. Each process appends to the file PLACE-PID in the
 * folder that RECORD_VARIABLE names. A line is KIND, OWNER, TIME and THREAD, then the kind's
 * fields. OWNER tells the programs of one pid apart, and a forked child keeps its parent's.
 *
 *   start PROGRAM PARENT FOLDER HOST   setting NAME=VALUE         main
 *   ask USER NAME                      load USER NAME PATH FLAG   drop PATH
 *   execute PATH CALL                  untraced LIBRARY           reap PID STATUS
 *   cramped LIBRARY                    terminal
 *   fail CALL STATUS CALLER TIMES      say MESSAGE                driver
 *   gpu NUMBER UUID                    join UUID                  buffer CALL
 *   enter CALL ARGUMENT                leave CALL                 world CALL ANSWER
 *   kernels TOKEN
 *
 * No line is written twice, and their number has a limit. Only the latest lack of GPU memory is
 * kept, as the first line of a file with RECORD_MEMORY_SUFFIX. GOT is the largest block since.
 *
 *   short CALL SINCE GPU UUID ASKED FREE TOTAL HELD GOT HAS-LAUNCHED */
#pragma once

#include <stdint.h>

#define RECORD_VARIABLE "CUWHY_TRACE"
#define RECORD_FIELD_END "\x1f"
#define RECORD_LINE_END "\x1e"
#define RECORD_PROGRESS_SUFFIX ".mpi"
#define RECORD_MEMORY_SUFFIX ".memory"

/* Empty files that cuwhy puts in the folder. A process removes one when that ceases to be true,
 * which takes neither room nor a descriptor. */
#define RECORD_ALL_WRITTEN "all-written"
#define RECORD_WITHIN_LIMITS "within-limits"

/* With DEVICE-NUMBER of a pseudo-terminal of cuwhy's, a socket in the folder. Whoever connects gets
 * the real terminal. */
#define RECORD_TERMINAL_PREFIX "terminal-"

/* A rank keeps this mapped, so that cuwhy can see where it is without stopping it. */
struct progress {
    uint64_t calls;               /* that have begun; polls do not count */
    uint64_t depth;               /* above 0 inside MPI */
    char call[48];                /* the latest */
    uint64_t seen_calls, seen_at; /* cuwhy's own notes */
};

static inline uint64_t record_hash(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

/* Process ids mean something only within one boot of one machine, and one namespace. */
#define RECORD_BOOT_FILE "/proc/sys/kernel/random/boot_id"
#define RECORD_NAMESPACE_LINK "/proc/self/ns/pid"
enum { RECORD_BOOT_LENGTH = 36 };

static inline uint64_t record_place(const char *boot, const char *pid_namespace)
{
    return record_hash(record_hash(1, boot), pid_namespace) >> 32;
}
