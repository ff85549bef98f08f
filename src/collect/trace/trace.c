#include "collect/trace/trace.h"

#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/trace/ranks.h"
#include "collect/trace/replay.h"

/* NULL when the file gives no reason. */
static const char *why_untraceable(const char *path)
{
    struct elf_file *elf;
    str_list interpreter = fs_read_interpreter(fs_host(), path);
    enum elf_status status =
        elf_open(fs_host(), interpreter.count ? interpreter.items[0] : path, &elf, NULL);
    if (status != ELF_OK)
        return status == ELF_FOREIGN ? "it is for another processor or word size" : NULL;
    const struct stat *file = &elf->file.status;
    if (!elf->interpreter)
        return "it is linked statically";
    if (str_contains(elf->interpreter, "musl"))
        return "it uses musl, which has no auditing";
    return ((file->st_mode & S_ISUID) && file->st_uid != getuid()) ||
                   ((file->st_mode & S_ISGID) && file->st_gid != getgid())
               ? "it is setuid or setgid"
               : NULL;
}

static const char *locate(const struct collector *collector, const char *name, const char *folder)
{
    const char *path = str_contains(name, "/") ? path_tidy(path_join(folder, name))
                                               : collector_which(collector, name);
    return path && access(path, X_OK) == 0 ? path : NULL;
}

static struct record *new_untraced(const struct record *like, const char *path, const char *why)
{
    struct record *record = ARENA_NEW(struct record);
    *record =
        (struct record){ARENA_NEW(struct traced_process), like->place, .settings = like->settings};
    *record->process = (struct traced_process){like->process->pid,
                                               like->process->parent,
                                               path,
                                               like->process->host,
                                               why,
                                               .mpi_rank = NO_RANK,
                                               .ending = like->process->ending,
                                               .code = like->process->code,
                                               .end_time = like->process->end_time};
    return record;
}

/* A program that was started and left no record. */
static record_list add_untraced(const struct collector *collector, const struct trace *trace)
{
    record_list all = {0};
    struct map started = {0};
    bool has_command = false;
    VEC_EACH_POINTER(record, trace->records) {
        map_put(&started, record->process->program, NULL);
        has_command |= record->process->pid == trace->pid;
    }
    const struct evidence *evidence = collector->evidence;
    const char *command = locate(collector, trace->command, evidence->environment.working_folder);
    const char *why = command ? why_untraceable(command) : NULL;
    if (!has_command) {
        struct traced_process own = {trace->pid, getpid(), .host = str_or(evidence->host, "")};
        VEC_PUSH(all, new_untraced(&(struct record){&own, records_own_place(),
                                                    .settings = evidence->environment.inherited},
                                   str_or(command, trace->command),
                                   str_or(why, trace->is_traced
                                                   ? "it left no record"
                                                   : "no folder allows the audit module to load")));
    }
    VEC_EACH_POINTER(record, trace->records) {
        VEC_PUSH(all, record);
        const char *path = record->execution && !record->was_replaced
                               ? locate(collector, record->execution, record->folder)
                               : NULL;
        why = path ? why_untraceable(path) : NULL;
        if (path && !why && record->forked_from &&
            !map_has(&started, fs_real_path(fs_host(), path)))
            why = "it left no record; its environment may have been cleared";
        if (why)
            VEC_PUSH(all, new_untraced(record, path, why));
    }
    return all;
}

static void add_state(const struct trace *trace, const struct run *run, const struct record *record)
{
    struct traced_process *process = record->process;
    if (record->was_replaced || !str_equal(record->place, records_own_place()))
        return;
    if (process->pid == trace->pid && !run_has_stalled(run)) {
        process->ending = run->outcome == OUTCOME_EXIT ? ENDING_EXIT : ENDING_SIGNAL;
        process->code = run->code;
        process->end_time = run->ended;
    }
    VEC_EACH(stopped, trace->stopped)
        if (stopped->pid == process->pid) {
            process->ending = ENDING_NONE;
            process->stacks = stopped->stacks;
            process->stack_problem = stopped->problem;
        }
    VEC_EACH(pid, trace->idle)
        process->is_idle |= *pid == process->pid;
}

static int weight_of(const struct process_model *image)
{
    return process_uses_cuda(image) || process_mpi(image);
}

void trace_collect(struct collector *collector, const struct trace *trace, struct run *run)
{
    struct evidence *evidence = collector->evidence;
    struct loader_setup setup = collector->setup;
    struct replay replay = {collector, trace->last_output};
    record_list records = add_untraced(collector, trace);
    ranks_assign(records);
    VEC_EACH_POINTER(record, records) {
        struct traced_process *process = record->process;
        if (record->forked_from && !record->loads.count)
            continue;
        add_state(trace, run, record);
        if (evidence->host && str_equal(record->place, records_own_place()))
            process->host = evidence->host; /* as the scheduler names it */
        if (process->untraced)
            collector_add_gap(collector, str_format("what %s loaded and called", process->program),
                              "it ran untraced: %s", process->untraced);
        else
            process->model = replay_record(&replay, record);
        VEC_PUSH(run->processes, process);
    }
    collector->setup = setup;
    /* The program that matters comes before its launcher and its shells. */
    process_list ordered = {0};
    for (int weight = 1; weight >= 0; weight--)
        VEC_EACH_POINTER(image, evidence->processes)
            if (weight_of(image) == weight)
                VEC_PUSH(ordered, image);
    evidence->processes = ordered;
    evidence->subject = "run";
    evidence->run = run;
}
