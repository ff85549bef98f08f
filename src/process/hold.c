#include "process/hold.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "fs/fs.h"

enum { STOP_MS = 1000, LARGEST_STATUS = 1 << 16 };

struct hold {
    held_list threads;
    void (*work)(void *context);
    void *context;
};

static uint64_t thread_pointer_of(pid_t id)
{
#ifdef __x86_64__
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, id, NULL, &registers);
    return registers.fs_base;
#else
    uint64_t pointer = 0;
    ptrace(PTRACE_GETREGSET, id, (long)NT_ARM_TLS, &(struct iovec){&pointer, sizeof pointer});
    return pointer;
#endif
}

/* Without WEXITED, so that the command's exit status stays there for its own wait. */
static void await_stop(struct held_thread *thread, long deadline)
{
    for (siginfo_t info = {0};
         waitid(P_PID, (id_t)thread->id, &info, WSTOPPED | WNOHANG | __WALL) == 0; usleep(200)) {
        thread->is_stopped = info.si_pid;
        thread->signal = info.si_status >> 8 ? 0 : info.si_status;
        if (thread->is_stopped)
            thread->thread_pointer = thread_pointer_of(thread->id);
        if (thread->is_stopped || clock_ms() > deadline)
            return;
    }
}

static void *hold_and_work(void *context)
{
    struct hold *hold = context;
    VEC_EACH(thread, hold->threads)
        if (ptrace(PTRACE_SEIZE, thread->id, NULL, NULL) != 0 ||
            ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) != 0)
            thread->refusal = errno;
    long deadline = clock_ms() + STOP_MS;
    VEC_EACH(thread, hold->threads)
        if (!thread->refusal)
            await_stop(thread, deadline);
    hold->work(hold->context);
    VEC_EACH(thread, hold->threads)
        if (!thread->refusal)
            ptrace(PTRACE_DETACH, thread->id, NULL, (long)thread->signal);
    return NULL;
}

/* Runs in a thread: a tracee that never stopped cannot be detached, and is released only when its
 * tracer exits. */
void hold_threads(held_list threads, void (*work)(void *context), void *context)
{
    struct hold hold = {threads, work, context};
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, hold_and_work, &hold) == 0)
        pthread_join(tracer, NULL);
}

static int status_number(pid_t id, const char *pattern)
{
    return str_number(
        fs_capture(fs_host(), str_format("/proc/%d/status", id), LARGEST_STATUS, pattern));
}

const char *hold_problem(const struct held_thread *thread)
{
    if (!thread->refusal || thread->refusal == ESRCH)
        return "it could not be stopped: it was ending, or is stuck in the kernel";
    int tracer = status_number(thread->id, "TracerPid:\\s*(\\d+)");
    if (tracer)
        return str_format("a debugger, process %d, has it", tracer);
    if (geteuid() && (uid_t)status_number(thread->id, "Uid:\\s*(\\d+)") != geteuid())
        return "ptrace is not allowed on another user's process; that takes root";
    int scope = str_number(fs_read_text(fs_host(), "/proc/sys/kernel/yama/ptrace_scope"));
    if (scope == 1)
        return "kernel.yama.ptrace_scope is 1, which allows ptrace only to root with "
               "CAP_SYS_PTRACE and to a process's ancestors, as under `cuwhy run`";
    if (scope)
        return str_format("kernel.yama.ptrace_scope is %d, which forbids ptrace", scope);
    return "the system does not allow ptrace; a container needs --cap-add SYS_PTRACE";
}
