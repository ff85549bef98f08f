/* CUDA in a fork of a process that had started the driver, where every call fails. */
#include "base/path.h"
#include "base/pattern.h"
#include "rules/families.h"
#include "rules/log/status.h"
#include "rules/run/calls.h"

static const struct failed_call *refused_call(const struct traced_process *process)
{
    const struct failed_call *found = NULL;
    VEC_EACH(call, process->failures)
        if (call->is_after_fork && (!found || (found->is_inner && !call->is_inner)))
            found = call;
    return found;
}

/* A runtime begins each call by asking for the context, and a static one shows no more than that.
 */
static bool is_in_static_runtime(const struct traced_process *process,
                                 const struct failed_call *call)
{
    VEC_EACH_POINTER(object, traced_objects(process))
        if (call->is_question && object->code.static_cudart &&
            (str_equal(object_label(object), call->caller) ||
             str_equal(path_name(str_or(object->real_path, "")), call->caller)))
            return true;
    return false;
}

static enum severity severity_of(const struct run *run, const struct traced_process *process,
                                 const struct failed_call *call)
{
    bool has_only_asked = call->is_inner || pattern_matches("Get|Init", call->name);
    if (has_only_asked && !traced_has_failed(process) && !is_in_static_runtime(process, call))
        return run_has_failed(run) ? SEVERITY_NOTE : SEVERITY_QUIET;
    return run_has_failed(run) ? SEVERITY_ERROR : SEVERITY_WARNING;
}

void rules_fork(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    enum severity severity = SEVERITY_QUIET;
    if (run_clue(run, "cuda-after-fork"))
        severity = run_has_failed(run) ? SEVERITY_ERROR : SEVERITY_WARNING;
    bool is_python = severity;
    traced_list forks = {0};
    VEC_EACH_POINTER(process, run->processes) {
        const struct failed_call *call = refused_call(process);
        if (!call || !severity_of(run, process, call))
            continue;
        severity = severity_higher(severity, severity_of(run, process, call));
        is_python |= traced_is_python(process);
        VEC_PUSH(forks, process);
    }
    if (!severity)
        return;
    struct finding *finding = log_finding_of_cause(is_python ? "python-fork" : "fork");
    finding->severity = severity;
    VEC_PUSH(judge->conclusions->findings, finding);
    if (!forks.count)
        return;
    const struct traced_process *first = forks.items[0];
    const struct failed_call *call = refused_call(first);
    finding_add_evidence(finding, "%s, forked from process %d, which had started CUDA",
                         traced_labels(forks), first->parent);
    finding_add_evidence(finding, "from %s%s: %s", call->caller,
                         is_in_static_runtime(first, call) ? ", inside a call of its runtime" : "",
                         calls_describe(call));
}
