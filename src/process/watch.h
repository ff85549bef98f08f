/* Runs the user's command as a shell would, and reports events about it. */
#pragma once

#include <signal.h>

#include "process/relay.h"

struct watch_plan {
    str_list command, environment;
    long timeout_ms, silence_ms; /* 0 for none */
    bool captures;
    void (*clean_up)(void *context); /* if cuwhy is killed */
    void *context;
    const char *records; /* the folder */
};

struct watch {
    struct watch_plan plan;
    struct relay *relay;
    pid_t pid;
    int status;     /* as wait gives it */
    int stopped_by; /* a signal, or 0 */
    bool has_ended, has_timed_out;
    long started, next_tick, silence_told;
    sigset_t signals, mask_before;
    siginfo_t interrupt;
};

enum watch_event {
    WATCH_TICK,
    WATCH_ENDED,
    WATCH_TIMED_OUT,
    WATCH_SILENT,
    WATCH_INTERRUPTED, /* the next call passes the signal on */
    WATCH_ASKED,       /* a descriptor of cuwhy's own with O_ASYNC is ready */
};

/* The error's code is the errno of a command that could not be started. */
bool watch_start(struct watch *watch, struct watch_plan plan, struct error *error);
enum watch_event watch_next(struct watch *watch);
/* Ends the command and its descendants: SIGTERM, then SIGKILL. */
void watch_end_all(struct watch *watch);
/* Whether something that the command started is still there. */
bool watch_has_survivors(const struct watch *watch);
/* Lets Ctrl-C and Ctrl-Z act on cuwhy again. The other signals, SIGIO among them, stay blocked. */
void watch_finish(struct watch *watch);
/* Exits with the command's status, or dies by the same signal. */
_Noreturn void watch_exit_as_command(int status);
