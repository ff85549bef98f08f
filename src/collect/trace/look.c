#include "collect/trace/look.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/pattern.h"
#include "collect/trace/ranks.h"

enum { MOST_PROCESSES = 256, LARGEST_MAPS = 64 << 20, LARGEST_ENVIRONMENT = 4 << 20 };
/* Threads that wake to poll use up to a tick of the processor in that time. */
enum { APART_MS = 1000, IDLE_TICKS = 1 };

static str_list settings_of(pid_t pid)
{
    str_list settings = {0};
    struct bytes all =
        fs_load_start(fs_host(), str_format("/proc/%d/environ", pid), LARGEST_ENVIRONMENT);
    const char *setting;
    for (size_t at = 0; (setting = bytes_string(all, at)); at += strlen(setting) + 1)
        VEC_PUSH(settings, str_copy(setting));
    free((void *)all.data);
    return settings;
}

/* What a trace would have recorded, as far as it tells which process is the rank. A process that
 * only wraps the work counts as replaced. */
static struct record *record_of(pid_t pid, const char *host)
{
    const char *program = fs_link_target(fs_host(), str_format("/proc/%d/exe", pid));
    if (!program || pid == getpid())
        return NULL;
    struct record *record = ARENA_NEW(struct record);
    *record = (struct record){ARENA_NEW(struct traced_process), "", .settings = settings_of(pid)};
    struct traced_process *process = record->process;
    *process = (struct traced_process){pid,  descendants_parent(pid), program,
                                       host, .mpi_rank = NO_RANK,     .ending = ENDING_NONE};
    struct bytes maps = fs_load_start(fs_host(), str_format("/proc/%d/maps", pid), LARGEST_MAPS);
    process->may_use_gpu = bytes_contains(maps, "/libcuda.so");
    record->driver_time = process->may_use_gpu;
    if (bytes_contains(maps, "/libmpi"))
        VEC_PUSH(record->loads, (struct load_event){.name = "libmpi"});
    bool is_python =
        pattern_matches("/(python|pypy)[^/]*$", program) || bytes_contains(maps, "/libpython");
    record->was_replaced = !is_python && !process->may_use_gpu && !record->loads.count;
    free((void *)maps.data);
    return record;
}

static record_list records_of(struct collector *collector, str_list given)
{
    record_list records = {0};
    struct map seen = {0};
    VEC_EACH_POINTER(number, given) {
        pid_list below = descendants_of(str_number(number), 0);
        for (size_t i = 0; i <= below.count; i++) {
            pid_t pid = i ? below.items[i - 1] : str_number(number);
            const char *key = str_format("%d", pid);
            struct record *record = NULL;
            if (!map_has(&seen, key))
                record = record_of(pid, str_or(collector->evidence->host, ""));
            map_put(&seen, key, NULL);
            if (record)
                VEC_PUSH(records, record);
        }
    }
    return records;
}

/* Ranks that were started by hand have no launcher in common. */
static void join_ranks(const struct run *look)
{
    job_ranks_list jobs = run_jobs(look);
    struct map taken = {0};
    VEC_EACH(ranks, jobs)
        VEC_EACH_POINTER(rank, *ranks) {
            const char *key = str_format("%d", rank->rank);
            if (map_has(&taken, key) || rank->rank_count != jobs.items->items[0]->rank_count)
                return;
            map_put(&taken, key, NULL);
        }
    VEC_EACH_POINTER(process, look->processes)
        process->job = 0;
}

static const char *own_lines(stack_list stacks)
{
    str_list lines = {0};
    VEC_EACH(stack, stacks)
        if (stack->site.file)
            str_list_add_once(&lines, str_format("%s:%u", stack->site.file, stack->site.line));
    str_list_sort(lines);
    return str_join(lines, "\n");
}

/* One at a time, so that a healthy process is stopped only while its own stacks are read. */
static void take_stacks(struct traced_process *process)
{
    pid_t pid = process->pid;
    struct stopped_process stopped = stacks_of((pid_list){&pid, 1, 1}).items[0];
    process->has_moved =
        process->stacks.count && !str_equal(own_lines(process->stacks), own_lines(stopped.stacks));
    process->stacks = stopped.stacks;
    process->stack_problem = stopped.problem;
}

static void look_twice(traced_list processes)
{
    long *ticks = arena_array(processes.count, sizeof *ticks);
    bool has_stack = false;
    for (size_t i = 0; i < processes.count; i++) {
        take_stacks(processes.items[i]);
        has_stack |= processes.items[i]->stacks.count > 0;
        ticks[i] = descendants_cpu_time(processes.items[i]->pid);
    }
    if (!has_stack)
        return;
    usleep(APART_MS * 1000);
    for (size_t i = 0; i < processes.count; i++) {
        struct traced_process *process = processes.items[i];
        process->is_idle = descendants_cpu_time(process->pid) - ticks[i] <= IDLE_TICKS;
        process->is_suspended = descendants_is_stopped(process->pid);
    }
    VEC_EACH_POINTER(process, processes)
        take_stacks(process);
}

void look_collect(struct collector *collector, str_list pids)
{
    record_list records = records_of(collector, pids);
    ranks_assign(records);
    struct run *look = ARENA_NEW(struct run);
    VEC_EACH_POINTER(record, records) {
        if (record->was_replaced && !record->process->is_the_rank)
            continue;
        if (look->processes.count == MOST_PROCESSES) {
            collector_add_gap(collector, "where the later processes are",
                              "cuwhy's limit for them is %d", MOST_PROCESSES);
            break;
        }
        VEC_PUSH(look->processes, record->process);
    }
    if (!look->processes.count)
        return;
    join_ranks(look);
    look_twice(look->processes);
    look->limit_ms = APART_MS;
    collector->evidence->look = look;
}

void look_add_forks(struct run *run, stopped_list stopped, pid_list idle)
{
    VEC_EACH(child, stopped) {
        const struct traced_process *parent = NULL;
        bool is_known = false;
        VEC_EACH_POINTER(process, run->processes) {
            is_known |= process->pid == child->pid;
            if (process->pid == child->parent && process->ending == ENDING_NONE)
                parent = process;
        }
        if (is_known || !parent || !*own_lines(child->stacks))
            continue;
        struct traced_process *process = ARENA_NEW(struct traced_process);
        *process = (struct traced_process){
            child->pid,      parent->pid,         parent->program,       parent->host,
            .rank = NO_RANK, .mpi_rank = NO_RANK, .ending = ENDING_NONE, .stacks = child->stacks};
        VEC_EACH(pid, idle)
            process->is_idle |= *pid == child->pid;
        VEC_PUSH(run->processes, process);
    }
}
