/* Which rank failed or left first, and where the others wait. A rank that is only slow is not
 * blamed. */
#include <signal.h>

#include "base/path.h"
#include "rules/families.h"
#include "rules/run/case.h"

struct culprit {
    const struct traced_process *process;
    const struct failed_call *call;
    const char *deed;
    long time;
    bool has_left; /* without an error */
};

static bool is_waiting(const struct traced_process *rank)
{
    enum waiting waiting = places_find(rank).waiting;
    return waiting == WAITS_FOR_RANKS || (waiting == WAITS_FOR_GPU && rank->has_joined);
}

static bool is_at_work(const struct traced_process *rank)
{
    return rank->ending == ENDING_NONE && rank->phase < MPI_FINISHING && !is_waiting(rank);
}

static bool was_stopped(const struct traced_process *rank)
{
    return rank->ending == ENDING_SIGNAL && !traced_has_failed(rank);
}

static struct culprit as_failed(const struct traced_process *rank, bool has_stalled)
{
    struct culprit culprit = {rank, calls_telling_failure(rank, traced_has_failed(rank))};
    bool has_given_up = rank->phase >= MPI_FINISHING || rank->ending == ENDING_UNKNOWN ||
                        rank->ending == ENDING_EXIT || is_waiting(rank) || rank->is_idle;
    if (rank->phase == MPI_ABORTED)
        culprit = (struct culprit){rank, culprit.call,
                                   str_format("called MPI_Abort with code %d", rank->abort_code),
                                   rank->phase_time};
    else if (traced_has_failed(rank))
        culprit = (struct culprit){rank, culprit.call, ending_describe(rank->ending, rank->code),
                                   rank->end_time};
    else if (!culprit.call || !has_stalled || !has_given_up)
        return (struct culprit){0};
    if (culprit.call)
        culprit.time = culprit.call->time;
    return culprit;
}

static struct culprit as_leaver(const struct traced_process *rank, bool all_others_wait)
{
    bool has_exited = rank->ending == ENDING_UNKNOWN || rank->ending == ENDING_EXIT;
    if (has_exited && rank->phase == MPI_STARTED && !rank->mpi_call)
        return (struct culprit){rank, NULL, "ended without calling MPI_Finalize", rank->end_time,
                                true};
    if (!all_others_wait)
        return (struct culprit){0};
    if (rank->phase >= MPI_FINISHING || places_find(rank).waiting == WAITS_FOR_END)
        return (struct culprit){rank, NULL, "called MPI_Finalize", rank->phase_time, true};
    return has_exited && !rank->mpi_call
               ? (struct culprit){rank, NULL, "ended", rank->end_time, true}
               : (struct culprit){0};
}

/* A rank that dies inside MPI, after another has, was most likely taken down by that. */
static bool comes_before(struct culprit a, struct culprit b)
{
    if (!a.process || !b.process)
        return a.process;
    if (a.has_left != b.has_left)
        return !a.has_left;
    bool a_was_inside = a.process->mpi_call && a.process->phase != MPI_ABORTED && !a.call;
    bool b_was_inside = b.process->mpi_call && b.process->phase != MPI_ABORTED && !b.call;
    return a_was_inside != b_was_inside ? b_was_inside : a.time < b.time;
}

/* The kernel ends a process that takes too much memory with the signal that launchers use too. */
static struct culprit find_killed(traced_list ranks)
{
    const struct traced_process *first = NULL;
    size_t outside_mpi = 0;
    size_t killed = 0;
    VEC_EACH_POINTER(rank, ranks) {
        bool was_killed = rank->ending == ENDING_SIGNAL && rank->code == SIGKILL;
        killed += was_killed;
        outside_mpi += was_killed && !rank->mpi_call;
        if (was_killed && (!first || (first->mpi_call && !rank->mpi_call)))
            first = rank;
    }
    return killed == 1 || (outside_mpi == 1 && killed > 1)
               ? (struct culprit){first, NULL, ending_describe(first->ending, first->code),
                                  first->end_time}
               : (struct culprit){0};
}

static struct culprit find_culprit(const struct run *run, traced_list ranks)
{
    size_t waiting = 0;
    size_t working = 0;
    size_t with_failures = 0;
    size_t stopped = 0;
    VEC_EACH_POINTER(rank, ranks) {
        waiting += is_waiting(rank);
        working += is_at_work(rank);
        stopped += was_stopped(rank);
        with_failures += calls_telling_failure(rank, false) != NULL;
    }
    bool is_whole = (size_t)ranks.items[0]->rank_count <= ranks.count;
    bool all_others_wait = waiting && !working && is_whole && run_has_stalled(run);
    struct culprit first = {0};
    VEC_EACH_POINTER(rank, ranks) {
        struct culprit own =
            as_failed(rank, waiting && run_has_stalled(run) && with_failures < ranks.count);
        if (!own.process && (waiting || stopped || run_has_failed(run)))
            own = as_leaver(rank, all_others_wait);
        if (comes_before(own, first))
            first = own;
    }
    return first.process ? first : find_killed(ranks);
}

static bool all_failed_alike(traced_list ranks, struct culprit culprit)
{
    VEC_EACH_POINTER(rank, ranks)
        if (rank->ending != culprit.process->ending || rank->code != culprit.process->code ||
            rank->phase != culprit.process->phase || rank->ending == ENDING_NONE ||
            !rank->mpi_call != !culprit.process->mpi_call ||
            !calls_telling_failure(rank, true) != !culprit.call)
            return false;
    return true;
}

/* Takes it out of the conclusions. */
static struct finding *take_finding(struct judge *judge, const char *id, const char *title_start)
{
    __typeof__(judge->conclusions->findings) *all = &judge->conclusions->findings;
    struct finding *taken = NULL;
    size_t kept = 0;
    VEC_EACH_POINTER(finding, *all)
        if (!taken && str_equal(finding->id, id) && str_starts(finding->title, title_start))
            taken = finding;
        else
            all->items[kept++] = finding;
    all->count = kept;
    return taken;
}

static const char *describe_waiters(traced_list others)
{
    traced_list waiters = {0};
    const char *call = NULL;
    VEC_EACH_POINTER(rank, others)
        if (is_waiting(rank)) {
            call = !waiters.count || str_equal(call, places_find(rank).call)
                       ? places_find(rank).call
                       : "other calls";
            VEC_PUSH(waiters, rank);
        }
    return waiters.count
               ? str_format("; %s then waited%s", traced_labels(waiters),
                            str_equal(call, "other calls") ? "" : str_format(" in %s", call))
               : "";
}

static void report_culprit(struct judge *judge, traced_list ranks, struct culprit culprit)
{
    const struct traced_process *rank = culprit.process;
    struct finding *of_call =
        culprit.call ? take_finding(judge, "cuda-call-failed", calls_describe(culprit.call)) : NULL;
    struct finding *printed = take_finding(judge, "rank-failed", "");
    traced_list others = {0};
    VEC_EACH_POINTER(other, ranks)
        if (other != rank)
            VEC_PUSH(others, other);
    const char *what =
        culprit.call ? calls_describe(culprit.call) : str_format("it %s", culprit.deed);
    VEC_EACH_POINTER(cause, judge->conclusions->findings)
        if (cause->severity == SEVERITY_ERROR && !run_has_stalled(judge->evidence->run)) {
            finding_add_evidence(cause, "%s failed first: %s", traced_label(rank), what);
            return;
        }
    /* Its own words say more than that it left. */
    bool is_told = printed && !culprit.call && culprit.has_left &&
                   str_starts(printed->title, str_format("%s failed first", traced_label(rank))) &&
                   str_contains(printed->title, "waited");
    struct finding *finding = finding_add(
        judge->conclusions, SEVERITY_ERROR, "rank-failed", "%s",
        is_told ? printed->title
                : str_format("%s %s first: %s%s", traced_label(rank),
                             culprit.has_left ? "left" : "failed", what, describe_waiters(others)));
    finding_add_evidence(finding, "%s is %s, process %d on %s%s", traced_label(rank),
                         path_name(rank->program), rank->pid, rank->host,
                         culprit.call && culprit.deed ? str_format("; it then %s", culprit.deed)
                                                      : "");
    if (of_call)
        str_list_add_all(&finding->evidence, of_call->evidence);
    if (printed)
        str_list_add_all(&finding->evidence, printed->evidence);
    else if (judge->evidence->run->last_line)
        finding_add_evidence(finding, "the last line of output: %s",
                             judge->evidence->run->last_line);
    places_describe(finding, rank->ending == ENDING_NONE ? ranks : others);
    job_describe_gpus(finding, ranks);
    finding->symptom = "the other ranks hang, time out or are stopped; that follows from this";
    if (rank->ending == ENDING_SIGNAL && rank->code == SIGKILL)
        finding_add_fix(finding, "sudo dmesg | grep -i oom",
                        "signal 9 is usually the kernel's answer to a lack of memory");
    finding_add_fix(
        finding, NULL,
        "look at what differs for %s: its GPU, its node, its input or its share of the work",
        traced_label(rank));
    if (culprit.has_left || !culprit.deed)
        finding_add_fix(
            finding, NULL,
            "have a rank that cannot go on call MPI_Abort, so that the job ends and does not hang");
}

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
            has_child |= other->parent == process->pid && other->ending == ENDING_NONE;
        if (process->ending == ENDING_NONE && (!has_child || process->gpus.count))
            VEC_PUSH(shown, process);
    }
    return shown;
}

static void report_stall(struct judge *judge, const struct run *run)
{
    traced_list shown = processes_to_show(run);
    traced_list working = {0};
    size_t waiting = 0;
    VEC_EACH_POINTER(process, shown) {
        waiting += is_waiting(process);
        if (is_at_work(process))
            VEC_PUSH(working, process);
    }
    bool has_ranks = shown.count > 1 && shown.items[0]->is_the_rank;
    bool is_deadlock =
        has_ranks && waiting == shown.count && (size_t)shown.items[0]->rank_count <= shown.count;
    enum severity severity =
        run->outcome == OUTCOME_TIMEOUT || is_deadlock ? SEVERITY_WARNING : SEVERITY_NOTE;
    if (!shown.count)
        return;
    struct finding *finding = finding_add(
        judge->conclusions, severity, "run-stalled", "the command %s%s", run_describe(run),
        is_deadlock ? ", with every rank waiting for another"
        : has_ranks && working.count
            ? str_format("; no rank has failed, and %s may only be slow", traced_labels(working))
            : "");
    finding->shows_evidence = true;
    places_describe(finding, shown);
    job_describe_gpus(finding, has_ranks ? shown : (traced_list){0});
    finding->symptom = is_deadlock ? "a deadlock, or a transfer that never arrives"
                                   : "it hangs, or needs more time";
    finding_add_fix(finding, NULL, "%s",
                    is_deadlock ? "see that all ranks make matching calls, in the same order"
                                : "give it more time, or look at what it does in the frames above");
}

void rules_first_failure(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    job_ranks_list jobs = run_jobs(run);
    VEC_EACH(ranks, jobs) {
        struct culprit culprit = ranks->count > 1 || ranks->items[0]->rank_count > 1
                                     ? find_culprit(run, *ranks)
                                     : (struct culprit){0};
        bool matters = culprit.process && (run_has_failed(run) || culprit.process->phase);
        if (matters &&
            (!all_failed_alike(*ranks, culprit) || (ranks->count == 1 && run->part_count))) {
            report_culprit(judge, *ranks, culprit);
            return;
        }
    }
    if (run_has_stalled(run))
        report_stall(judge, run);
}
