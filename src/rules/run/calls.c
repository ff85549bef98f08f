/* CUDA calls that failed, whether or not the program looked at the result. */
#include "base/arena.h"
#include "base/map.h"
#include "facts/statuses.h"
#include "rules/families.h"
#include "rules/log/confirm.h"
#include "rules/log/status.h"
#include "rules/run/case.h"

enum { MOST_LATER = 3 };

const char *calls_describe(const struct failed_call *call)
{
    const struct row *status = status_of_call(call->name, call->status);
    const char *message = row_text(status, "message");
    if (!status)
        return str_format("%s returned %d", call->name, call->status);
    return str_format("%s returned %s%s", call->name, row_text(status, "name"),
                      message ? str_format(" (%s)", message) : "");
}

const struct failed_call *calls_telling_failure(const struct traced_process *process,
                                                bool was_in_trouble)
{
    VEC_EACH(call, process->failures)
        if (!call->is_inner && !call->is_question)
            return call;
    return was_in_trouble && process->failures.count ? VEC_LAST(process->failures) : NULL;
}

static void add_details(struct finding *finding, const struct traced_process *process,
                        const struct failed_call *call)
{
    VEC_EACH_POINTER(message, call->messages)
        finding_add_evidence(finding, "the driver says: %s", message);
    size_t shown = 0;
    VEC_EACH(other, process->failures)
        if (other != call && !other->is_question && (other > call || other == call - 1) &&
            shown++ < MOST_LATER)
            finding_add_evidence(finding, "%s, in %s: %s",
                                 other < call ? "before that" : "after that", other->caller,
                                 calls_describe(other));
}

static struct finding *finding_for(struct judge *judge, const struct failed_call *call,
                                   enum severity severity)
{
    const struct row *status = status_of_call(call->name, call->status);
    struct finding *own = status && status_has_own_cause(status) && status_cause(status)
                              ? log_finding_of_status(status, calls_describe(call))
                              : NULL;
    if (!own || !status_blames_the_stack(status)) {
        struct finding *finding = finding_add(
            judge->conclusions, severity, "cuda-call-failed", "%s%s", calls_describe(call),
            severity == SEVERITY_ERROR ? "" : ", and the program went on");
        finding->symptom =
            own ? own->symptom : "the call did nothing, so what follows can be wrong or hang";
        if (own)
            finding->fixes = own->fixes;
        else
            finding_add_fix(finding, NULL, "check this call's arguments and its result, in %s",
                            call->caller);
        return finding;
    }
    struct finding *found = log_confirmation(own, judge->evidence, judge->conclusions);
    if (found && judge_finding_of(judge, found->id))
        return found;
    own = found ? found : own;
    own->severity = severity;
    VEC_PUSH(judge->conclusions->findings, own);
    return own;
}

static const struct failed_call *asked_for_a_gpu(const struct traced_process *process)
{
    VEC_EACH(call, process->failures)
        if (call->is_question && !call->is_inner &&
            status_blames_the_stack(status_of_call(call->name, call->status)))
            return call;
    return NULL;
}

/* A static runtime that finds no driver makes no call that could be seen. */
static void check_absent_driver(struct judge *judge, const struct traced_process *process)
{
    const struct object *driver =
        process->model ? process_find_wanted(process->model, "libcuda") : NULL;
    if (!driver || driver->is_aside || object_is_present(driver) || !traced_has_failed(process) ||
        judge_finding_of(judge, "driver-missing"))
        return;
    struct finding *finding = log_confirmation(&(struct finding){.id = "driver-missing"},
                                               judge->evidence, judge->conclusions);
    if (!finding)
        return;
    finding_add_evidence(finding, "%s looked for %s in vain, and %s", traced_label(process),
                         driver->name,
                         str_or(ending_describe(process->ending, process->code), "gave up"));
    VEC_PUSH(judge->conclusions->findings, finding);
}

void rules_failed_calls(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    struct map by_failure = {0};
    struct group {
        const struct failed_call *call;
        traced_list members;
    };
    VEC(struct group *) groups = {0};
    VEC_EACH_POINTER(process, run->processes) {
        const struct failed_call *call =
            calls_telling_failure(process, traced_has_failed(process) && run_has_failed(run));
        call = call ? call : asked_for_a_gpu(process);
        check_absent_driver(judge, process);
        if (!call)
            continue;
        const char *key = str_format("%s %d", call->name, call->status);
        if (!map_get(&by_failure, key)) {
            struct group *group = ARENA_NEW(struct group);
            group->call = call;
            map_put(&by_failure, key, group);
            VEC_PUSH(groups, group);
        }
        VEC_PUSH(((struct group *)map_get(&by_failure, key))->members, process);
    }
    VEC_EACH_POINTER(group, groups) {
        const struct failed_call *call = group->call;
        const struct traced_process *first = group->members.items[0];
        enum severity severity =
            run_has_failed(run) && (traced_has_failed(first) || run_has_stalled(run))
                ? SEVERITY_ERROR
                : SEVERITY_WARNING;
        if (call->is_question && !traced_has_failed(first))
            severity = SEVERITY_NOTE;
        struct finding *finding = first->has_joined && str_starts(call->name, "nccl")
                                      ? judge_finding_of(judge, "ranks-share-gpu")
                                      : NULL;
        finding = finding ? finding : finding_for(judge, call, severity);
        finding_add_evidence(finding, "%s, from %s%s: %s", traced_labels(group->members),
                             call->caller,
                             call->times > 1 ? str_format(", at least %u times", call->times) : "",
                             calls_describe(call));
        add_details(finding, first, call);
    }
}
