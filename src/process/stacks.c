#include "process/stacks.h"

#include "fs/fs.h"
#include "process/merged.h"

enum { MOST_STACKS = 16 };

struct taking {
    held_list threads; /* each process's main thread first */
    stopped_list processes;
};

static void add_stack(stack_list *stacks, pid_t thread, frame_list frames)
{
    struct stack stack = {thread, 1, merged_texts(frames)};
    const struct frame *own = merged_own_line(frames);
    if (own)
        stack.site = (struct site){own->file, own->line, own->function};
    VEC_EACH(known, *stacks)
        if (str_equal(str_join(known->frames, "\n"), str_join(stack.frames, "\n"))) {
            known->thread_count++;
            return;
        }
    if (frames.count && stacks->count < MOST_STACKS)
        VEC_PUSH(*stacks, stack);
}

static void read_process(held_list threads, struct stopped_process *process)
{
    struct native *native = NULL;
    struct python_state python = {0};
    const struct held_thread *first = NULL;
    VEC_EACH(thread, threads) {
        if (thread->process != process->pid)
            continue;
        if (!first)
            first = thread;
        if (thread->is_stopped && !native && (native = native_open(process->pid)))
            python = cpython_read(native, process->pid);
        if (thread->is_stopped && native)
            add_stack(&process->stacks, thread->id, merged_frames(native, &python, thread));
    }
    process->problem = python.problem;
    if (!process->stacks.count)
        process->problem = hold_problem(first);
}

static void read_all(void *context)
{
    struct taking *taking = context;
    VEC_EACH(process, taking->processes)
        read_process(taking->threads, process);
}

stopped_list stacks_of(pid_list pids)
{
    struct taking taking = {0};
    VEC_EACH(pid, pids) {
        VEC_PUSH(taking.processes, (struct stopped_process){*pid, descendants_parent(*pid)});
        VEC_PUSH(taking.threads, (struct held_thread){*pid, *pid});
        str_list ids = fs_list(fs_host(), str_format("/proc/%d/task", *pid));
        VEC_EACH_POINTER(id, ids)
            if (str_number(id) != *pid)
                VEC_PUSH(taking.threads, (struct held_thread){*pid, str_number(id)});
    }
    hold_threads(taking.threads, read_all, &taking);
    return taking.processes;
}

stopped_list stacks_take(pid_t first, pid_t left_out)
{
    pid_list pids = {0};
    VEC_PUSH(pids, first);
    pid_list others = descendants_list(left_out);
    VEC_EACH(pid, others)
        if (*pid != first)
            VEC_PUSH(pids, *pid);
    return stacks_of(pids);
}
