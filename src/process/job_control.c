#include "process/job_control.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/descendants.h"

/* Below 0 without a controlling terminal. */
static int terminal(void)
{
    static int descriptor = -2;
    if (descriptor == -2)
        descriptor = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return descriptor;
}

/* Someone may continue the command alone, and a stopped cuwhy would never learn of it. */
static pid_t start_waker(pid_t command, long deadline)
{
    enum { PAUSE_US = 200000 };
    pid_t sleeper = getpid();
    pid_t waker = fork();
    if (waker != 0)
        return waker;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == sleeper) {
        usleep(PAUSE_US);
        if (!descendants_is_stopped(command) || (deadline && clock_ms() >= deadline))
            kill(sleeper, SIGCONT);
    }
    _exit(0);
}

void job_control_stop_with(pid_t command, int signal, long deadline)
{
    /* Without a terminal, a SIGSTOP is no shell's business, and cuwhy goes on watching. */
    if ((signal == SIGSTOP && terminal() < 0) || !descendants_is_stopped(command))
        return;
    bool had_terminal = tcgetpgrp(terminal()) == command;
    pid_t waker = start_waker(command, deadline);
    if (waker < 0)
        return;
    sigset_t one;
    sigset_t before;
    sigemptyset(&one);
    sigaddset(&one, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    kill(waker, SIGKILL);
    waitpid(waker, NULL, 0);
    if (had_terminal && tcgetpgrp(terminal()) == getpgrp())
        tcsetpgrp(terminal(), command);
}

void job_control_lend_terminal(pid_t command)
{
    if (getpgid(command) == command && getsid(command) == getsid(0) &&
        tcgetpgrp(terminal()) == getpid() && descendants_has_stopped_child(command) &&
        tcsetpgrp(terminal(), command) == 0)
        killpg(command, SIGCONT);
}

void job_control_tell_size(pid_t left_out)
{
    pid_t foreground = tcgetpgrp(terminal());
    pid_list all = descendants_list(left_out);
    VEC_EACH(pid, all)
        if (getpgid(*pid) == foreground)
            kill(*pid, SIGWINCH);
}
