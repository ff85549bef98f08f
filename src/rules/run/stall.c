#include "rules/run/stall.h"

#include "rules/families.h"
#include "rules/run/job.h"
#include "rules/run/places.h"

/* The ranks of a job that has not ended, or else the processes that do the work. */
static traced_list processes_to_show(const struct run *run)
{
    traced_list shown = {0};
    job_ranks_list jobs = run_jobs(run);
    VEC_EACH(ranks, jobs)
        VEC_EACH_POINTER(rank, *ranks)
            if (rank->ending == ENDING_NONE)
                return *ranks;
    VEC_EACH_POINTER(process, run->processes) {
        bool has_child = false;
        VEC_EACH_POINTER(other, run->processes)
            has_child |= other->parent == process->pid && other->ending == ENDING_NONE &&
                         !places_is_idle_helper(other);
        if (process->ending == ENDING_NONE && !places_is_idle_helper(process) &&
            (!has_child || process->gpus.count || places_find(process).site.file))
            VEC_PUSH(shown, process);
    }
    return shown;
}

/* With the children of busy ranks that are at a line of their own, such as a data loader's. */
static traced_list with_helpers(const struct run *run, traced_list shown)
{
    traced_list all = {0};
    VEC_EACH_POINTER(process, shown) {
        VEC_PUSH(all, process);
        if (!process->is_the_rank || !places_is_working(process))
            continue;
        struct site own = places_find(process).site;
        VEC_EACH_POINTER(child, run->processes) {
            if (child->parent != process->pid || child->is_the_rank ||
                !str_equal(child->host, process->host))
                continue;
            struct site site = places_find(child).site;
            if (site.file && (site.line != own.line || !str_equal(site.file, own.file)))
                VEC_PUSH(all, child);
        }
    }
    return all;
}

struct standing {
    traced_list shown, working, at_gpu;
    bool has_ranks;
    bool all_wait;    /* the whole job is here, and no rank is at work */
    bool is_deadlock; /* and nothing suggests that they will go on */
};

static struct standing standing_of(const struct run *run)
{
    struct standing standing = {processes_to_show(run)};
    traced_list shown = standing.shown;
    size_t waiting = 0;
    size_t stuck = 0;
    VEC_EACH_POINTER(process, shown) {
        waiting += places_waits_for_ranks(process);
        stuck += places_is_stuck(process);
        if (places_is_working(process))
            VEC_PUSH(standing.working, process);
        if (places_find(process).waiting == WAITS_FOR_GPU && process->is_the_rank)
            VEC_PUSH(standing.at_gpu, process);
    }
    standing.has_ranks = shown.count > 1 && shown.items[0]->is_the_rank;
    standing.all_wait = standing.has_ranks && waiting == shown.count &&
                        (size_t)shown.items[0]->rank_count <= shown.count;
    standing.is_deadlock = standing.all_wait && stuck == shown.count;
    return standing;
}

static void explain(struct finding *finding, const struct run *run, const struct standing *standing)
{
    finding->shows_evidence = true;
    places_describe(finding, with_helpers(run, standing->shown));
    if (standing->has_ranks)
        job_describe_gpus(finding, standing->shown);
    if (standing->at_gpu.count)
        finding_add_evidence(finding,
                             "NCCL's collectives run on the GPU, so %s may wait for one that an "
                             "earlier line began, or only for slow kernels",
                             traced_labels(standing->at_gpu));
    if (standing->is_deadlock)
        finding->symptom = "a deadlock, or a transfer that never arrives";
    else if (standing->all_wait)
        finding->symptom =
            "a deadlock if it stays so; a slow job that was caught waiting looks alike";
    if (standing->all_wait)
        finding_add_advice(finding, NULL,
                           "check that all ranks make matching calls, in the same order");
    if (standing->at_gpu.count)
        finding_add_setting(
            finding, "CUDA_LAUNCH_BLOCKING", "1",
            "to find the collective, have each rank wait where it launches a kernel");
}

static const char *all_waiting(const struct standing *standing)
{
    if (standing->at_gpu.count)
        return "every rank waiting for its GPU or for another rank";
    return "every rank waiting for another";
}

void stall_report(struct judge *judge, const struct run *run)
{
    struct standing standing = standing_of(run);
    if (!standing.shown.count)
        return;
    enum severity severity = SEVERITY_NOTE;
    if (run->outcome == OUTCOME_TIMEOUT || standing.is_deadlock)
        severity = SEVERITY_WARNING;
    const char *detail = "";
    if (standing.all_wait)
        detail = str_format(", with %s", all_waiting(&standing));
    else if (standing.has_ranks && standing.working.count)
        detail = str_format("; no rank has failed, and %s may only be slow",
                            traced_labels(standing.working));
    struct finding *finding =
        conclusions_add(judge->conclusions, severity, "run-stalled", STAGE_RUN, NULL,
                        "the command %s%s", run_describe(run), detail);
    explain(finding, run, &standing);
    if (standing.all_wait)
        return;
    finding->symptom = "it hangs, or needs more time";
    finding_add_advice(finding, NULL,
                       "give it more time, or look at what it does in the frames above");
}

static void note_unseen(struct judge *judge, const struct run *look, traced_list shown)
{
    traced_list unread = {0};
    VEC_EACH_POINTER(process, look->processes)
        if (!process->stacks.count && process->stack_problem)
            VEC_PUSH(unread, process);
    if (unread.count)
        unchecked_add(judge->conclusions, str_format("the stacks of %s", traced_labels(unread)),
                      "%s", unread.items[0]->stack_problem);
    size_t count =
        shown.count && shown.items[0]->is_the_rank ? (size_t)shown.items[0]->rank_count : 0;
    if (count > shown.count)
        unchecked_add(judge->conclusions,
                      str_format("%zu of the %zu ranks", count - shown.count, count),
                      "they have ended, or run elsewhere; give --pid the launcher, on each node");
    job_ranks_list jobs = run_jobs(look);
    if (jobs.count > 1)
        unchecked_add(judge->conclusions,
                      str_format("%zu more job%s", jobs.count - 1, str_plural(jobs.count - 1)),
                      "give --pid the launcher of one");
}

static const char *title_of_look(const struct standing *standing)
{
    traced_list waiting = {0};
    size_t moved = 0;
    VEC_EACH_POINTER(process, standing->shown) {
        moved += process->has_moved;
        if (places_waits_for_ranks(process))
            VEC_PUSH(waiting, process);
    }
    const char *subject = standing->shown.count > 1 ? "the job" : "the process";
    if (moved == standing->shown.count)
        return str_format("%s is making progress", subject);
    if (standing->all_wait)
        return str_format("the job was seen with %s", all_waiting(standing));
    if (standing->has_ranks && waiting.count && standing->working.count)
        return str_format("%s may be waiting for %s", traced_labels(waiting),
                          traced_labels(standing->working));
    return str_format("where %s is now", subject);
}

/* Nobody has said that it hangs, so only a deadlock is an alarm. */
void rules_look(struct judge *judge)
{
    const struct run *look = judge->evidence->look;
    struct standing standing = standing_of(look);
    note_unseen(judge, look, standing.shown);
    bool tells = false;
    VEC_EACH_POINTER(process, standing.shown)
        tells |= process->stacks.count > 0;
    if (!tells)
        return;
    struct finding *finding;
    if (standing.is_deadlock)
        finding =
            conclusions_add(judge->conclusions, SEVERITY_WARNING, "run-stalled", STAGE_RUN, NULL,
                            "every rank waits for another, and none has done any work for %g s",
                            (double)look->limit_ms / 1000);
    else
        finding = conclusions_add(judge->conclusions, SEVERITY_NOTE, "process-place", STAGE_RUN,
                                  NULL, "%s", title_of_look(&standing));
    explain(finding, look, &standing);
}
