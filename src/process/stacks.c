#include "process/stacks.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/demangle.h"
#include "base/map.h"
#include "base/path.h"
#include "base/pattern.h"
#include "fs/fs.h"

enum { MOST_FRAMES = 64, MOST_STACKS = 16, STOP_MS = 1000 };

struct held_thread {
    pid_t process, id;
    bool is_stopped;
    int signal; /* the one that it was about to get */
};

struct hold {
    pid_t first, left_out;
    VEC(struct held_thread) threads;
    stopped_list processes;
    struct map names; /* of places in files, which the ranks share */
};

static void seize(struct hold *hold, pid_t pid)
{
    struct stopped_process process = {pid};
    str_list ids = fs_list(fs_host(), str_format("/proc/%d/task", pid));
    VEC_EACH_POINTER(name, ids) {
        pid_t id = str_number(name);
        if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0 &&
            ptrace(PTRACE_INTERRUPT, id, NULL, NULL) == 0)
            VEC_PUSH(hold->threads, (struct held_thread){pid, id});
        else if (errno == EPERM && id == pid)
            process.problem = "the system does not allow ptrace, or a debugger has the process";
    }
    VEC_PUSH(hold->processes, process);
}

/* Without WEXITED, so that the command's exit status stays there for its own wait. */
static void await_stop(struct held_thread *thread, long deadline)
{
    for (siginfo_t info = {0};
         waitid(P_PID, (id_t)thread->id, &info, WSTOPPED | WNOHANG | __WALL) == 0; usleep(200)) {
        thread->is_stopped = info.si_pid;
        thread->signal = info.si_status >> 8 ? 0 : info.si_status;
        if (thread->is_stopped || clock_ms() > deadline)
            return;
    }
}

static const char *name_of(struct hold *hold, Dwfl *dwfl, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    Dwarf_Addr start = 0;
    const char *file =
        module ? dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL) : NULL;
    if (!file)
        return "?";
    const char *place = str_format("%s+0x%" PRIx64, file, address - start);
    const char *name = map_get(&hold->names, place);
    if (name)
        return name;
    const char *symbol = dwfl_module_addrname(module, address);
    /* A library's lines are rarely there, and slow to read when they are. */
    Dwfl_Line *line =
        symbol && !path_is_shared_object(file) ? dwfl_module_getsrc(module, address) : NULL;
    int number = 0;
    const char *source = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    name = symbol ? str_format("%.120s (%s)",
                               str_or(pattern_capture("^.+?(?=[(@]|$)", demangle(symbol)), "?"),
                               source ? str_format("%s:%d", path_name(source), number)
                                      : path_name(file))
                  : str_format("? (%s)", path_name(file));
    map_put(&hold->names, place, (void *)name);
    return name;
}

struct walk {
    struct hold *hold;
    Dwfl *dwfl;
    str_list frames;
    unsigned steps;
};

static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    const char *name = name_of(walk->hold, walk->dwfl, address - !is_exact);
    bool is_repeat =
        name[0] == '?' && walk->frames.count && str_equal(*VEC_LAST(walk->frames), name);
    if (!is_repeat && !pattern_matches("\\((audit-\\w+\\.so|memfd:cuwhy)", name))
        VEC_PUSH(walk->frames, name);
    return walk->frames.count < MOST_FRAMES && ++walk->steps < 8 * MOST_FRAMES ? DWARF_CB_OK
                                                                               : DWARF_CB_ABORT;
}

static void add_stack(stack_list *stacks, pid_t thread, str_list frames)
{
    VEC_EACH(known, *stacks)
        if (str_equal(str_join(known->frames, "\n"), str_join(frames, "\n"))) {
            known->thread_count++;
            return;
        }
    if (frames.count && stacks->count < MOST_STACKS)
        VEC_PUSH(*stacks, (struct stack){thread, 1, frames});
}

/* libdw's own would load libdebuginfod and use the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static void unwind(struct hold *hold, struct stopped_process *process)
{
    static const Dwfl_Callbacks callbacks = {dwfl_linux_proc_find_elf, find_no_debug_file};
    Dwfl *dwfl = dwfl_begin(&callbacks);
    if (dwfl && dwfl_linux_proc_report(dwfl, process->pid) == 0 &&
        dwfl_report_end(dwfl, NULL, NULL) == 0 &&
        dwfl_linux_proc_attach(dwfl, process->pid, true) == 0)
        for (int is_main = 1; is_main >= 0; is_main--)
            VEC_EACH(thread, hold->threads) {
                struct walk walk = {hold, dwfl};
                if (thread->process != process->pid || !thread->is_stopped ||
                    (thread->id == process->pid) != is_main)
                    continue;
                dwfl_getthread_frames(dwfl, thread->id, take_frame, &walk);
                add_stack(&process->stacks, thread->id, walk.frames);
            }
    dwfl_end(dwfl);
    if (!process->stacks.count && !process->problem)
        process->problem = "it could not be stopped: it was ending, or is stuck in the kernel";
}

static void *hold_and_unwind(void *context)
{
    struct hold *hold = context;
    seize(hold, hold->first);
    pid_list others = descendants_list(hold->left_out);
    VEC_EACH(pid, others)
        if (*pid != hold->first)
            seize(hold, *pid);
    long deadline = clock_ms() + STOP_MS;
    VEC_EACH(thread, hold->threads)
        await_stop(thread, deadline);
    VEC_EACH(process, hold->processes)
        unwind(hold, process);
    VEC_EACH(thread, hold->threads)
        ptrace(PTRACE_DETACH, thread->id, NULL, (long)thread->signal);
    return NULL;
}

/* In a thread, since only a tracer's end frees a process that never stopped. */
stopped_list stacks_take(pid_t first, pid_t left_out)
{
    struct hold hold = {first, left_out};
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, hold_and_unwind, &hold) == 0)
        pthread_join(tracer, NULL);
    return hold.processes;
}
