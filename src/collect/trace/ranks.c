#include "collect/trace/ranks.h"

#include "base/environment.h"
#include "base/map.h"
#include "base/pattern.h"
#include "facts/table.h"

void ranks_read(struct traced_process *process, str_list settings)
{
    const struct environment environment = {.inherited = settings};
    process->rank = NO_RANK;
    TABLE_EACH(row, "rank-variables") {
        const char *rank = environment_get(&environment, row_text(row, "rank"));
        const char *size_variable = row_text(row, "size");
        const char *size = size_variable ? environment_get(&environment, size_variable) : "";
        if (!pattern_matches("^\\d{1,9}$", rank) || !size)
            continue;
        process->rank = str_number(rank);
        process->rank_count = str_number(size);
        process->launcher = row_text(row, "launcher");
        return;
    }
}

static const char *process_key(const char *place, int pid)
{
    return str_format("%s-%d", place, pid);
}

/* The launcher's own process: the first one above that does not have this rank. */
static int job_of(const struct map *by_pid, const struct record *record)
{
    const struct traced_process *process = record->process;
    for (size_t steps = 0; steps <= by_pid->count; steps++) {
        const struct record *above = map_get(by_pid, process_key(record->place, process->parent));
        if (!above || above->process->rank != process->rank ||
            above->process->launcher != process->launcher)
            break;
        process = above->process;
    }
    return process->parent;
}

/* Every process that a rank starts inherits its variables. The one with the strongest sign of doing
 * the work is taken to be the rank. */
enum sign {
    SIGN_NONE,
    SIGN_NOT_REPLACED,
    SIGN_LOADS_MPI,
    SIGN_STARTS_DRIVER,
    SIGN_JOINS_NCCL,
    SIGN_CALLS_MPI
};

static enum sign sign_of(const struct record *record)
{
    if (record->process->phase)
        return SIGN_CALLS_MPI;
    if (record->process->has_joined)
        return SIGN_JOINS_NCCL;
    if (record->driver_time)
        return SIGN_STARTS_DRIVER;
    VEC_EACH(load, record->loads)
        if (str_starts(load->name, "libmpi"))
            return SIGN_LOADS_MPI;
    return record->was_replaced ? SIGN_NONE : SIGN_NOT_REPLACED;
}

void ranks_assign(record_list records)
{
    struct map by_pid = {0};
    struct map holders = {0};
    struct map launchers = {0};
    VEC_EACH_POINTER(record, records) {
        ranks_read(record->process, record->settings);
        map_put(&by_pid, process_key(record->place, record->process->pid), record);
    }
    VEC_EACH_POINTER(record, records) {
        struct traced_process *process = record->process;
        if (process->rank == NO_RANK || (record->forked_from && !record->loads.count))
            continue;
        process->job = job_of(&by_pid, record);
        map_put(&launchers, process_key(record->place, process->job), NULL);
        const char *key =
            str_format("%s %d", process_key(record->place, process->job), process->rank);
        const struct record *holder = map_get(&holders, key);
        if (holder && sign_of(holder) >= sign_of(record))
            continue;
        if (holder)
            holder->process->is_the_rank = false;
        process->is_the_rank = true;
        map_put(&holders, key, record);
    }
    /* A process that launches ranks is not one itself, such as torchrun under srun. */
    VEC_EACH_POINTER(record, records)
        if (sign_of(record) < SIGN_JOINS_NCCL &&
            map_has(&launchers, process_key(record->place, record->process->pid)))
            record->process->is_the_rank = false;
}
