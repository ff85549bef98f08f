#include "rules/run/calls.h"

#include "base/arena.h"
#include "base/map.h"
#include "facts/statuses.h"
#include "rules/families.h"
#include "rules/log/confirm.h"
#include "rules/log/status.h"
#include "rules/own/faults.h"
#include "rules/run/memory.h"

enum { MOST_LATER = 3 };

void calls_leave_unproven(struct finding *note)
{
    note->severity = SEVERITY_NOTE;
    finding_set_title(note, "%s; nothing shows whether that is why the program failed",
                      note->title);
}

const char *calls_describe(const struct failed_call *call)
{
    const struct row *status = status_of_call(call->name, call->status);
    const char *message = row_text(status, "message");
    if (!status)
        return str_format("%s returned %d", call->name, call->status);
    if (!message)
        return str_format("%s returned %s", call->name, row_text(status, "name"));
    return str_format("%s returned %s (%s)", call->name, row_text(status, "name"), message);
}

const char *calls_key(const struct failed_call *call)
{
    return KEY(call->name, key_of_number(call->status));
}

bool calls_hides_gpus(const struct traced_process *process)
{
    const struct environment *environment = process->model ? process->model->environment : NULL;
    const char *value = environment ? environment_get(environment, "CUDA_VISIBLE_DEVICES") : NULL;
    return value && table_match("no-gpu-values", "pattern", value);
}

static bool only_found_no_gpu(const struct failed_call *call)
{
    return call->is_question && status_blames_the_stack(status_of_call(call->name, call->status));
}

const struct failed_call *calls_main_failure(const struct traced_process *process, bool has_failed)
{
    const struct failed_call *found = memory_fatal_refusal(process, has_failed);
    if (found)
        return found;
    VEC_EACH(call, process->failures) {
        if (call->is_after_fork || (call->is_question && memory_was_refused(process, call)))
            continue;
        if (only_found_no_gpu(call) && traced_may_do_without_gpu(process))
            continue;
        if (!call->is_inner && !call->is_question)
            return call;
        found = call;
    }
    return has_failed ? found : NULL;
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

/* `known` is what the status means in a log, or NULL. */
static struct finding *report_call(struct judge *judge, const struct failed_call *call,
                                   enum severity severity, const struct finding *known)
{
    const char *outcome = severity == SEVERITY_ERROR ? "" : ", and the program went on";
    struct finding *finding =
        conclusions_add(judge->conclusions, severity, "cuda-call-failed", STAGE_RUN,
                        calls_key(call), "%s%s", calls_describe(call), outcome);
    if (known) {
        finding->symptom = known->symptom;
        finding->fixes = known->fixes;
    } else {
        finding->symptom = "the call did nothing, so what follows can be wrong or hang";
        finding_add_advice(finding, NULL, "check this call's arguments and its result, in %s",
                           call->caller);
    }
    return finding;
}

static struct finding *report_refusal(struct judge *judge, const struct traced_process *process,
                                      const struct failed_call *call, enum severity severity)
{
    const char *outcome = severity == SEVERITY_ERROR ? "" : "; the program went on";
    return conclusions_add(judge->conclusions, severity, "cuda-call-failed", STAGE_RUN,
                           calls_key(call), "%s%s", memory_title(process, call), outcome);
}

static struct finding *finding_for(struct judge *judge, const struct failed_call *call,
                                   enum severity severity)
{
    const struct row *status = status_of_call(call->name, call->status);
    struct finding *own = NULL;
    if (status && status_has_own_cause(status) && status_cause(status))
        own = log_finding_of_status(status, calls_describe(call));
    if (!own || !status_blames_the_stack(status))
        return report_call(judge, call, severity, own);
    struct finding *found = log_confirmation(own, judge->evidence, judge->conclusions);
    if (found && judge_finding_of(judge, found->id))
        return found;
    own->key = calls_key(call);
    if (found)
        own = found;
    own->severity = severity;
    VEC_PUSH(judge->conclusions->findings, own);
    return own;
}

static const struct failed_call *asked_for_a_gpu(const struct traced_process *process)
{
    VEC_EACH(call, process->failures)
        if (only_found_no_gpu(call) && !call->is_inner && !call->is_after_fork)
            return call;
    return NULL;
}

/* A static runtime that finds no driver makes no call that could be seen. */
static void check_absent_driver(struct judge *judge, const struct traced_process *process,
                                enum severity severity)
{
    if (!process->model)
        return;
    const struct object *driver = process_find_wanted(process->model, "libcuda");
    if (!driver || driver->is_aside || object_is_present(driver) || !traced_has_failed(process) ||
        judge_finding_of(judge, "driver-missing") || judge_note_of(judge, "driver-missing"))
        return;
    struct finding *finding = log_confirmation(&(struct finding){.id = "driver-missing"},
                                               judge->evidence, judge->conclusions);
    if (!finding)
        return;
    finding_add_evidence(finding, "%s did not find %s, and %s", traced_label(process), driver->name,
                         str_or(ending_describe(process->ending, process->code), "gave up"));
    if (severity == SEVERITY_NOTE)
        calls_leave_unproven(finding);
    VEC_PUSH(judge->conclusions->findings, finding);
}

/* The processes in which one call failed with one status. */
struct group {
    const struct failed_call *call; /* the first member's */
    traced_list members;
    bool was_coped_with; /* as far as the calls show */
};

static enum severity severity_of(const struct run *run, const struct group *group)
{
    bool has_failed = traced_has_failed(group->members.items[0]);
    if (group->was_coped_with && !(has_failed && run_clue(run, "out-of-memory")))
        return SEVERITY_NOTE;
    if (run_has_failed(run) && (has_failed || run_has_stalled(run)))
        return SEVERITY_ERROR;
    return SEVERITY_WARNING;
}

static void report_group(struct judge *judge, const struct group *group)
{
    const struct failed_call *call = group->call;
    const struct traced_process *first = group->members.items[0];
    bool is_refusal = memory_was_refused(first, call);
    struct finding *finding = NULL;
    if (first->has_joined && str_starts(call->name, "nccl"))
        finding = judge_finding_of(judge, "ranks-share-gpu");
    if (!finding) {
        size_t known = judge->conclusions->findings.count;
        enum severity severity = severity_of(judge->evidence->run, group);
        if (is_refusal)
            finding = report_refusal(judge, first, call, severity);
        else
            finding = finding_for(judge, call, severity);
        bool is_new = judge->conclusions->findings.count > known;
        if (is_new && group->members.count == 1 && first->is_the_rank)
            finding->rank = first->rank;
    }
    const char *times = call->times > 1 ? str_format(", at least %u times", call->times) : "";
    finding_add_evidence(finding, "%s, from %s%s: %s", traced_labels(group->members), call->caller,
                         times, calls_describe(call));
    if (is_refusal)
        memory_describe(judge, finding, first);
    add_details(finding, first, call);
    if (finding->severity == SEVERITY_NOTE && only_found_no_gpu(call) && traced_has_failed(first))
        calls_leave_unproven(finding);
}

void rules_failed_calls(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    struct map by_key = {0};
    VEC(struct group *) groups = {0};
    VEC_EACH_POINTER(process, run->processes) {
        const struct failed_call *call =
            calls_main_failure(process, traced_has_failed(process) && run_has_failed(run));
        bool was_coped_with = !call;
        if (!call)
            call = memory_lesser_refusal(process);
        if (!call) {
            call = asked_for_a_gpu(process);
            was_coped_with = traced_may_do_without_gpu(process);
        }
        if (!traced_may_do_without_gpu(process))
            check_absent_driver(judge, process, SEVERITY_ERROR);
        if (!call || own_fault_explains(process, call))
            continue;
        struct group *group = map_get(&by_key, calls_key(call));
        if (!group) {
            group = ARENA_NEW(struct group);
            *group = (struct group){call, .was_coped_with = was_coped_with};
            map_put(&by_key, calls_key(call), group);
            VEC_PUSH(groups, group);
        }
        VEC_PUSH(group->members, process);
        if (group->was_coped_with && !was_coped_with) { /* the one that did not cope comes first */
            *VEC_LAST(group->members) = group->members.items[0];
            group->members.items[0] = process;
            *group = (struct group){call, group->members};
        }
    }
    VEC_EACH_POINTER(group, groups)
        report_group(judge, group);
    VEC_EACH_POINTER(process, run->processes)
        check_absent_driver(judge, process, SEVERITY_NOTE);
}
