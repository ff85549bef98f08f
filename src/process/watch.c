#include "process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "fs/fs.h"
#include "process/descendants.h"
#include "process/job_control.h"

enum { TICK_MS = 100, TERM_WAIT_MS = 3000, KILL_WAIT_MS = 2000 };

static const int passed_on[] = {SIGHUP, SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1, SIGUSR2, SIGALRM,
                                SIGURG, SIGXCPU, SIGPWR,  SIGWINCH, SIGIO,   SIGTSTP, SIGCONT};

static _Noreturn void become_command(struct watch *watch, const struct sigaction *on_child,
                                     int failure_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* killing cuwhy must kill the command too */
    relay_connect(watch->relay);
    sigaction(SIGCHLD, on_child, NULL);
    sigprocmask(SIG_SETMASK, &watch->mask_before, NULL);
    VEC_PUSH(watch->plan.command, NULL);
    VEC_PUSH(watch->plan.environment, NULL);
    environ = (char **)watch->plan.environment.items;
    execvp(watch->plan.command.items[0], (char *const *)watch->plan.command.items);
    int code = errno;
    _exit(write(failure_pipe, &code, sizeof code) > 0 ? 127 : 126);
}

bool watch_start(struct watch *watch, struct watch_plan plan, struct error *error)
{
    struct sigaction on_child;
    int ends[2];
    *watch = (struct watch){plan, .started = clock_ms(), .next_tick = clock_ms() + TICK_MS};
    sigemptyset(&watch->signals);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&watch->signals, passed_on[i]);
    sigaddset(&watch->signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watch->signals, &watch->mask_before);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* orphans stay among cuwhy's descendants */
    watch->relay = relay_start(plan.captures, plan.records, plan.clean_up, plan.context, error);
    if (!watch->relay)
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0 || (watch->pid = fork()) < 0)
        return error_set_code(error, errno);
    if (watch->pid == 0)
        become_command(watch, &on_child, ends[1]);
    relay_close_command_ends(watch->relay);
    close(ends[1]);
    int code = 0;
    bool has_failed = read(ends[0], &code, sizeof code) > 0;
    close(ends[0]);
    /* Close cuwhy's copy of standard input, so that a writer gets SIGPIPE when the command stops
     * reading. */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing > 0 && dup2(nothing, STDIN_FILENO) >= 0)
        close(nothing);
    return !has_failed || error_set_code(error, code);
}

static void reap(struct watch *watch)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;)
        if (pid == watch->pid && WIFSTOPPED(status)) {
            watch->stopped_by = WSTOPSIG(status);
        } else if (pid == watch->pid) {
            watch->status = status;
            watch->has_ended = true;
        }
}

/* The terminal's own SIGWINCH may have come before the pseudo-terminal had the new size. */
static void follow_size(const struct watch *watch)
{
    if (relay_resize(watch->relay))
        job_control_tell_size(relay_pid(watch->relay));
}

/* A terminal or a scheduler signals the whole group, and the command must not get it twice. */
static void pass_on(struct watch *watch, int signal)
{
    if (signal == SIGWINCH || signal == SIGCONT)
        follow_size(watch);
    bool was_for_group = relay_also_got(watch->relay, signal);
    pid_t group = getpgid(watch->pid);
    if (watch->has_ended || (was_for_group && group == getpgrp()))
        return;
    if (was_for_group && group == watch->pid && (signal == SIGTSTP || signal == SIGCONT))
        killpg(group, signal);
    else
        kill(watch->pid, signal);
}

/* cuwhy stops after the command, which may first want to put the terminal in order. */
static void follow_stop(struct watch *watch)
{
    long deadline = 0;
    if (watch->plan.timeout_ms)
        deadline = watch->started + watch->plan.timeout_ms;
    relay_flush(watch->relay);
    job_control_stop_with(watch->pid, watch->stopped_by, deadline);
    watch->stopped_by = 0;
}

enum watch_event watch_next(struct watch *watch)
{
    const struct watch_plan *plan = &watch->plan;
    if (watch->interrupt.si_signo)
        pass_on(watch, watch->interrupt.si_signo);
    watch->interrupt.si_signo = 0;
    for (reap(watch); !watch->has_ended; reap(watch)) {
        if (watch->stopped_by)
            follow_stop(watch);
        long now = clock_ms();
        long last_output = relay_last_output(watch->relay);
        if (now >= watch->next_tick) {
            watch->next_tick = now + TICK_MS;
            follow_size(watch);
            job_control_lend_terminal(watch->pid);
            return WATCH_TICK;
        }
        if (plan->timeout_ms && now - watch->started >= plan->timeout_ms && !watch->has_timed_out) {
            watch->has_timed_out = true;
            return WATCH_TIMED_OUT;
        }
        if (plan->silence_ms && now - last_output >= plan->silence_ms &&
            watch->silence_told != last_output) {
            watch->silence_told = last_output;
            return WATCH_SILENT;
        }
        siginfo_t info;
        int signal = sigtimedwait(&watch->signals, &info,
                                  &(struct timespec){0, (watch->next_tick - now) * 1000000});
        if (signal == SIGINT || signal == SIGTERM) {
            watch->interrupt = info;
            return WATCH_INTERRUPTED;
        }
        if (signal == SIGIO && info.si_code > 0) /* from the kernel, not from kill() */
            return WATCH_ASKED;
        if (signal > 0 && signal != SIGCHLD)
            pass_on(watch, signal);
    }
    return WATCH_ENDED;
}

static size_t signal_all(struct watch *watch, int signal)
{
    reap(watch);
    pid_list all = descendants_list(relay_pid(watch->relay));
    VEC_EACH(pid, all)
        kill(*pid, signal);
    return all.count;
}

void watch_end_all(struct watch *watch)
{
    enum { PAUSE_US = 50000 };
    signal_all(watch, SIGTERM);
    for (long deadline = clock_ms() + TERM_WAIT_MS;
         signal_all(watch, SIGCONT) && clock_ms() < deadline;)
        usleep(PAUSE_US);
    /* A process that is stuck in the driver outlives even this. */
    for (long deadline = clock_ms() + KILL_WAIT_MS;
         signal_all(watch, SIGKILL) && clock_ms() < deadline;)
        usleep(PAUSE_US);
    reap(watch);
}

bool watch_has_survivors(const struct watch *watch)
{
    /* Listing cuwhy's own children is cheaper than reading all of /proc. */
    const char *children =
        fs_read_text(fs_host(), str_format("/proc/self/task/%d/children", getpid()));
    return (!children || str_words(children, " ").count > 1) &&
           descendants_list(relay_pid(watch->relay)).count;
}

void watch_finish(struct watch *watch)
{
    /* Discard pending signals: they were meant for the command. */
    while (sigtimedwait(&watch->signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
}

void watch_exit_as_command(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t one;
        prctl(PR_SET_DUMPABLE, 0); /* the command's core must not be overwritten */
        signal(WTERMSIG(status), SIG_DFL);
        sigemptyset(&one);
        sigaddset(&one, WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &one, NULL);
        raise(WTERMSIG(status));
        exit(128 + WTERMSIG(status));
    }
    exit(WEXITSTATUS(status));
}
