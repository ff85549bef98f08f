#include "collect/trace/parts.h"

#include "base/arena.h"

/* Clocks differ between nodes, and ranks start at different times. */
enum { SLACK_US = 60000000 };

static int rank_count_of(const struct run *run)
{
    VEC_EACH_POINTER(process, run->processes)
        if (process->is_the_rank)
            return process->rank_count;
    return 0;
}

/* The job's outcome is its worst part's: a stall, then a failure. */
static int weight_of(const struct run *run)
{
    return run_has_stalled(run) ? 2 : run_has_failed(run);
}

static void add_run(struct run *all, const struct run *part)
{
    if (weight_of(part) > weight_of(all)) {
        all->outcome = part->outcome;
        all->code = part->code;
        all->limit_ms = part->limit_ms;
    }
    all->started = part->started < all->started ? part->started : all->started;
    all->ended = part->ended > all->ended ? part->ended : all->ended;
    all->folded_count += part->folded_count;
    all->part_count++;
    if (part->kernel_plan.command || !all->kernel_plan.command)
        all->kernel_plan = part->kernel_plan;
    traced_list ranks = {0};
    VEC_EACH_POINTER(process, part->processes) {
        process->job = 0;
        VEC_PUSH(all->processes, process);
        if (process->is_the_rank)
            VEC_PUSH(ranks, process);
    }
    VEC_EACH(output, part->outputs) {
        if (ranks.count && !output->printed_by)
            output->printed_by = traced_labels(ranks);
        VEC_PUSH(all->outputs, *output);
    }
}

struct evidence parts_merge(evidence_list parts)
{
    const struct evidence *latest = parts.items[0];
    VEC_EACH_POINTER(part, parts)
        if (part->run->started > latest->run->started)
            latest = part;
    struct run *run = ARENA_NEW(struct run);
    struct evidence all = *latest;
    *run = (struct run){.started = latest->run->started};
    all.run = run;
    all.processes = (process_list){0};
    all.inputs = (str_list){0};
    all.gaps = (__typeof__(all.gaps)){0};
    str_list earlier = {0};
    str_list gaps = {0};
    VEC_EACH_POINTER(part, parts) {
        str_list_add_all(&all.inputs, part->inputs);
        if (part->run->ended < latest->run->started - SLACK_US ||
            rank_count_of(part->run) != rank_count_of(latest->run)) {
            VEC_PUSH(earlier, part->snapshot);
            continue;
        }
        add_run(run, part->run);
        if (part->loss != latest->loss)
            all.loss = LOSS_PART;
        VEC_EACH_POINTER(process, part->processes) {
            if (!process->machine)
                process->machine = &part->machine;
            VEC_PUSH(all.processes, process);
        }
        VEC_EACH(gap, part->gaps)
            if (!str_list_has(gaps, gap->what)) {
                VEC_PUSH(gaps, gap->what);
                VEC_PUSH(all.gaps, *gap);
            }
    }
    if (earlier.count)
        VEC_PUSH(all.gaps, (struct unchecked){str_join_some(earlier, 3), "left by an earlier job"});
    return all;
}
