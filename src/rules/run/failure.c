/* Reports the rank that failed first, or else a command that stalled, and where the ranks wait. */
#include <signal.h>

#include "base/path.h"
#include "rules/families.h"
#include "rules/log/ranks.h"
#include "rules/run/calls.h"
#include "rules/run/first.h"
#include "rules/run/job.h"
#include "rules/run/memory.h"
#include "rules/run/places.h"
#include "rules/run/stall.h"

/* Takes it out of the conclusions. A NULL `key` stands for any. */
static struct finding *take_finding(struct conclusions *conclusions, const char *id,
                                    const char *key)
{
    struct finding *taken = NULL;
    size_t kept = 0;
    VEC_EACH_POINTER(finding, conclusions->findings) {
        if (!taken && str_equal(finding->id, id) && (!key || str_equal(finding->key, key)))
            taken = finding;
        else
            conclusions->findings.items[kept++] = finding;
    }
    conclusions->findings.count = kept;
    return taken;
}

static traced_list other_ranks(traced_list ranks, const struct traced_process *one)
{
    traced_list others = {0};
    VEC_EACH_POINTER(rank, ranks)
        if (rank != one)
            VEC_PUSH(others, rank);
    return others;
}

static const char *describe_waiters(traced_list others)
{
    traced_list waiters = {0};
    str_list calls = {0};
    VEC_EACH_POINTER(rank, others) {
        if (!places_waits_for_ranks(rank))
            continue;
        VEC_PUSH(waiters, rank);
        str_list_add_once(&calls, places_find(rank).call);
    }
    if (!waiters.count)
        return "";
    if (calls.count != 1)
        return str_format("; %s then waited", traced_labels(waiters));
    return str_format("; %s then waited in %s", traced_labels(waiters), calls.items[0]);
}

static const char *describe_failure(struct first_failure failure)
{
    if (failure.call && memory_was_refused(failure.process, failure.call))
        return memory_title(failure.process, failure.call);
    if (failure.call)
        return calls_describe(failure.call);
    return str_format("it %s", failure.ending);
}

static void describe_process(struct finding *finding, struct first_failure failure)
{
    const struct traced_process *rank = failure.process;
    const char *then = "";
    if (failure.call && failure.ending)
        then = str_format("; it then %s", failure.ending);
    finding_add_evidence(finding, "%s is %s, process %d on %s%s", traced_label(rank),
                         path_name(rank->program), rank->pid, rank->host, then);
}

static void advise_on_rank(struct finding *finding, struct first_failure failure)
{
    const struct traced_process *rank = failure.process;
    if (rank->ending == ENDING_SIGNAL && rank->code == SIGKILL)
        finding_add_action(finding, action_run_as_root(RUN_INSPECTS, "dmesg | grep -i oom"),
                           "signal 9 usually means that the machine ran out of memory");
    finding_add_advice(
        finding, NULL,
        "look at what differs for %s: its GPU, its node, its input or its share of the work",
        traced_label(rank));
    if (failure.has_left || !failure.ending)
        finding_add_advice(
            finding, NULL,
            "have a rank that cannot go on call MPI_Abort, so that the job ends and does not hang");
}

/* An error that ended the job is the cause, and only has to say which rank met it first. */
static bool add_to_cause(const struct judge *judge, struct first_failure failure)
{
    if (run_has_stalled(judge->evidence->run))
        return false;
    VEC_EACH_POINTER(cause, judge->conclusions->findings) {
        if (cause->severity != SEVERITY_ERROR)
            continue;
        cause->rank = failure.process->rank;
        finding_add_evidence(cause, "%s failed first: %s", traced_label(failure.process),
                             describe_failure(failure));
        return true;
    }
    return false;
}

static void report_failure(struct judge *judge, traced_list ranks, struct first_failure failure)
{
    const struct traced_process *rank = failure.process;
    struct conclusions *conclusions = judge->conclusions;
    const struct finding *of_call = NULL;
    if (failure.call)
        of_call = take_finding(conclusions, "cuda-call-failed", calls_key(failure.call));
    const struct finding *printed = take_finding(conclusions, "rank-failed", NULL);
    if (add_to_cause(judge, failure))
        return;

    traced_list others = other_ranks(ranks, rank);
    struct finding *finding = conclusions_add(
        conclusions, SEVERITY_ERROR, "rank-failed", STAGE_RUN, key_of_number(rank->rank),
        "%s %s first: %s%s", traced_label(rank), failure.has_left ? "left" : "failed",
        describe_failure(failure), describe_waiters(others));
    finding->rank = rank->rank;
    /* The error that it printed says more than that it left. */
    if (failure.has_left && printed &&
        str_equal(printed->key, log_failed_rank_key(rank->rank, true)))
        finding->title = printed->title;
    describe_process(finding, failure);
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
    if (of_call && memory_was_refused(rank, failure.call))
        finding->fixes = of_call->fixes;
    advise_on_rank(finding, failure);
}

void rules_first_failure(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    job_ranks_list jobs = run_jobs(run);
    VEC_EACH(ranks, jobs) {
        struct first_failure failure = first_failure_find(run, *ranks);
        if (failure.process) {
            report_failure(judge, *ranks, failure);
            return;
        }
    }
    if (run_has_stalled(run))
        stall_report(judge, run);
}
