/* Reads the audit module's records. audit/record.h describes their format. */
#pragma once

#include "base/bytes.h"
#include "evidence/run.h"

struct load_event {
    const char *user, *name;
    const char *path; /* NULL for a request alone */
    int flag;         /* LA_SER_ */
    bool was_dropped;
};

/* One program in one process, before its libraries are examined. */
struct record {
    struct traced_process *process;
    const char *place, *owner, *folder;
    const struct record *forked_from;
    long time;
    str_list settings;
    VEC(struct load_event) loads;
    bool reached_main;
    bool took_terminal;         /* its output no longer passes through cuwhy */
    long driver_time;           /* when it started the driver, or 0 */
    struct failed_call unready; /* its first call that found the driver not started */
    bool was_replaced;          /* by an exec */
    const char *execution;      /* the last program that it tried to execute */
    long execution_time;
    bool is_spawn;            /* that was to be in a new process */
    const char *kernel_token; /* under which it has asked about its kernels */
    bool is_first;            /* of its process */
};
typedef VEC(struct record *) record_list;

enum { LINE_KIND, LINE_OWNER, LINE_TIME, LINE_THREAD, LINE_VALUES, LINE_MOST_FIELDS = 14 };
/* Cuts the next whole line off `*rest`, and into fields; absent ones are "". */
bool records_next_line(char **rest, const char *fields[LINE_MOST_FIELDS]);
/* Puts the marks of audit/record.h in the folder, before the command starts. */
void records_prepare(const char *folder);
struct record_losses {
    bool lacked_room, met_limit;
};
struct record_losses records_losses(const char *folder);
/* By the time of their start. */
record_list records_read(const char *folder);
/* The audit module's id for this boot and PID namespace, within which process ids are unique. */
const char *records_own_place(void);
/* The folder, below the records, that holds those of ended processes. */
#define RECORDS_ENDED "ended"
enum { RECORDS_LARGEST = 16 << 20 };
