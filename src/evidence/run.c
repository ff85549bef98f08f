#include "evidence/run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/path.h"
#include "evidence/evidence.h"

bool shortage_is_over(const struct shortage *shortage)
{
    return shortage->asked > 0 && shortage->got >= shortage->asked;
}

const struct gpu_health *shortage_use(const struct shortage *shortage)
{
    VEC_EACH(use, shortage->uses)
        if (str_equal(use->uuid, shortage->uuid))
            return use->health;
    return NULL;
}

bool run_has_failed(const struct run *run)
{
    return run->outcome != OUTCOME_EXIT || run->code;
}

bool run_has_stalled(const struct run *run)
{
    return run->outcome >= OUTCOME_TIMEOUT;
}

const char *ending_describe(enum ending ending, int code)
{
    if (ending == ENDING_SIGNAL)
        return str_format("died of signal %d (%s)", code, strsignal(code));
    return ending == ENDING_EXIT ? str_format("exited with status %d", code) : NULL;
}

const char *run_describe(const struct run *run)
{
    double limit = (double)run->limit_ms / 1000;
    double seconds = (double)run->ended / 1e6 - (double)run->started / 1e6;
    switch (run->outcome) {
    case OUTCOME_TIMEOUT: return str_format("was still running after %g s", limit);
    case OUTCOME_SILENT: return str_format("has printed nothing for %g s", limit);
    case OUTCOME_INTERRUPTED: return str_format("was interrupted after %.1f s", seconds);
    default:
        return str_format(
            "%s after %.1f s",
            ending_describe(run->outcome == OUTCOME_EXIT ? ENDING_EXIT : ENDING_SIGNAL, run->code),
            seconds);
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const struct traced_process *a = *(struct traced_process *const *)left;
    const struct traced_process *b = *(struct traced_process *const *)right;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

job_ranks_list run_jobs(const struct run *run)
{
    traced_list ranks = {0};
    job_ranks_list jobs = {0};
    VEC_EACH_POINTER(process, run->processes)
        if (process->is_the_rank)
            VEC_PUSH(ranks, process);
    if (ranks.count)
        qsort(ranks.items, ranks.count, sizeof(struct traced_process *), compare_ranks);
    VEC_EACH_POINTER(rank, ranks) {
        if (!jobs.count || VEC_LAST(jobs)->items[0]->job != rank->job)
            VEC_PUSH(jobs, (traced_list){0});
        VEC_PUSH(*VEC_LAST(jobs), rank);
    }
    return jobs;
}

const struct clue *run_clue(const struct run *run, const char *signature)
{
    VEC_EACH(output, run->outputs)
        VEC_EACH_POINTER(clue, output->clues)
            if (str_equal(clue->signature, signature))
                return clue;
    return NULL;
}

const char *traced_label(const struct traced_process *process)
{
    return process->is_the_rank
               ? str_format("rank %d", process->rank)
               : str_format("%s (process %d)", path_name(process->program), process->pid);
}

const char *traced_labels(traced_list processes)
{
    str_list ranks = {0};
    str_list parts = {0};
    VEC_EACH_POINTER(process, processes)
        if (process->is_the_rank)
            VEC_PUSH(ranks, str_format("r%d", process->rank));
        else
            VEC_PUSH(parts, traced_label(process));
    if (ranks.count) {
        const char *numbers = hostlist(ranks);
        numbers = str_replace(str_replace(str_replace(numbers, "r", ""), "[", ""), "]", "");
        VEC_PUSH(parts, str_format("rank%s %s", str_plural(ranks.count), numbers));
    }
    return str_join_some(parts, 4);
}

object_list traced_objects(const struct traced_process *process)
{
    return process->model ? process->model->objects : (object_list){0};
}

bool traced_has_failed(const struct traced_process *process)
{
    bool was_told = process->code == SIGTERM || process->code == SIGKILL ||
                    process->code == SIGINT || process->code == SIGHUP || process->code == SIGPIPE;
    return process->phase == MPI_ABORTED || (process->ending == ENDING_EXIT && process->code) ||
           (process->ending == ENDING_SIGNAL && !was_told);
}

bool traced_is_python(const struct traced_process *process)
{
    return str_starts(path_name(str_or(process->program, "")), "python");
}

/* Python's frameworks all look for a GPU, and an exception tells when the lack of one is fatal. */
bool traced_may_do_without_gpu(const struct traced_process *process)
{
    enum { WENT_ON_US = 10000000 };
    double lasted = (double)process->end_time - (double)process->sought_driver_time;
    return !traced_has_failed(process) || traced_is_python(process) ||
           (process->sought_driver_time && lasted > WENT_ON_US);
}
