#include "process/stacks.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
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
    struct map names; /* struct frame_name by file and offset, which the ranks share */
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

struct frame_name {
    const char *text;
    bool is_unknown; /* no symbol covers the address */
    bool is_cuwhys;  /* it is in the audit module */
};

/* "app.c:12" where that is known, else the file's name. */
static const char *location_of(Dwfl_Module *module, const char *file, Dwarf_Addr address)
{
    /* A library's lines are rarely there, and slow to read when they are. */
    if (path_is_shared_object(file))
        return path_name(file);
    Dwfl_Line *line = dwfl_module_getsrc(module, address);
    if (!line)
        return path_name(file);
    int number = 0;
    const char *source = dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL);
    if (!source)
        return path_name(file);
    return str_format("%s:%d", path_name(source), number);
}

static struct frame_name name_of(struct hold *hold, Dwfl *dwfl, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    Dwarf_Addr start = 0;
    const char *file = NULL;
    if (module)
        file = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    if (!file)
        return (struct frame_name){"?", .is_unknown = true};
    const char *place = str_format("%s+0x%" PRIx64, file, address - start);
    struct frame_name *name = map_get(&hold->names, place);
    if (name)
        return *name;
    const char *symbol = dwfl_module_addrname(module, address);
    const char *function = NULL;
    const char *location = path_name(file);
    if (symbol) {
        function = pattern_capture("^.+?(?=[(@]|$)", demangle(symbol));
        location = location_of(module, file, address);
    }
    name = ARENA_NEW(struct frame_name);
    name->text = str_format("%.120s (%s)", str_or(function, "?"), location);
    name->is_unknown = !function;
    name->is_cuwhys = pattern_matches("^(audit-\\w+\\.so|memfd:cuwhy)", path_name(file));
    map_put(&hold->names, place, name);
    return *name;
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
    struct frame_name name = name_of(walk->hold, walk->dwfl, address - !is_exact);
    bool is_repeat =
        name.is_unknown && walk->frames.count && str_equal(*VEC_LAST(walk->frames), name.text);
    if (!is_repeat && !name.is_cuwhys)
        VEC_PUSH(walk->frames, name.text);
    if (walk->frames.count < MOST_FRAMES && ++walk->steps < 8 * MOST_FRAMES)
        return DWARF_CB_OK;
    return DWARF_CB_ABORT;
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

/* libdw's default callback would load libdebuginfod and use the network. */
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

/* Runs in a thread: a tracee that never stopped cannot be detached, and is released only when its
 * tracer exits. */
stopped_list stacks_take(pid_t first, pid_t left_out)
{
    struct hold hold = {first, left_out};
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, hold_and_unwind, &hold) == 0)
        pthread_join(tracer, NULL);
    return hold.processes;
}
