/* A command that tried for the GPU, did not get it, and went on with the CPU. */
#include "advice/python.h"
#include "advice/rank.h"
#include "base/arena.h"
#include "base/path.h"
#include "facts/libraries.h"
#include "facts/statuses.h"
#include "rules/families.h"
#include "rules/log/confirm.h"
#include "rules/log/status.h"
#include "rules/run/calls.h"

/* One of `call` and `absent` is set. */
struct attempt {
    const struct traced_process *process;
    const struct failed_call *call;
    const struct object *absent, *user; /* a library, and the one that wanted it */
};

static const struct row *asker_row(const char *name)
{
    return table_match("gpu-askers", "pattern", name);
}

/* NVIDIA's libraries look for the driver as they load, and MPI looks for whatever there is. */
static bool only_asks(const char *name)
{
    return library_by_name(name) || table_match("families", "name", library_stem(name)) ||
           row_is(asker_row(name), "only_asks", "yes");
}

/* A library that is opened by name is mostly optional, and one that a plugin links is not. */
static bool bars_the_gpu(const struct process_model *model, const struct object *user,
                         const struct dependency *need)
{
    const struct row *library = library_by_name(need->name);
    if (!library || !need->object || object_is_present(need->object) ||
        process_find(model, row_text(library, "component")))
        return false;
    if (row_is(library, "component", "libcuda"))
        return true;
    if (library_is_driver_part(need->name))
        return false;
    const char *needed = row_text(asker_row(object_label(user)), "needs");
    return !need->by_dlopen || str_list_has(str_words(needed, " "), row_text(library, "component"));
}

static struct attempt attempt_of(const struct traced_process *process)
{
    struct attempt attempt = {process};
    VEC_EACH(call, process->failures)
        if (!call->is_inner && !call->is_after_fork && !only_asks(call->caller) &&
            status_blames_the_stack(status_of_call(call->name, call->status)))
            return (struct attempt){process, call};
    VEC_EACH_POINTER(user, traced_objects(process))
        VEC_EACH(need, user->needs)
            if (bars_the_gpu(process->model, user, need) && !only_asks(object_label(user)) &&
                (!attempt.absent || object_is(need->object, "libcuda")))
                attempt = (struct attempt){process, NULL, need->object, user};
    return attempt;
}

static bool has_gpu_code(const struct process_model *model)
{
    VEC_EACH_POINTER(object, model->objects)
        if (!object->identity.member.family &&
            (object->code.groups.count || object->code.static_cudart ||
             object_is(object, "cudart")))
            return true;
    return false;
}

/* What a check would say of this process. A run that went well is spared those rules. */
static struct finding *check_for_reason(const struct judge *outer, struct attempt attempt)
{
    struct process_model model = *attempt.process->model;
    struct conclusions found = {0};
    model.trusts_driver = false;
    model.objects = (object_list){0};
    VEC_EACH_POINTER(object, attempt.process->model->objects) {
        struct object *own = object;
        if (object->is_aside && object_is(object, "libcuda")) { /* it is not optional after all */
            own = ARENA_NEW(struct object);
            *own = *object;
            own->is_aside = false;
        }
        VEC_PUSH(model.objects, own);
    }
    struct judge judge = {outer->evidence, &model, model.machine ? model.machine : outer->machine,
                          &found, &model};
    bool lacks_library = attempt.absent && !object_is(attempt.absent, "libcuda");
    if (lacks_library) {
        rules_loading(&judge);
        python_advise(&judge);
    } else {
        rules_capabilities(&judge);
        rules_host(&judge);
        rules_driver(&judge);
        rules_devices(&judge);
    }
    rank_fixes(&found, outer->evidence->python);
    VEC_EACH_POINTER(finding, found.findings) {
        bool is_about_it = !lacks_library && finding->severity == SEVERITY_ERROR;
        VEC_EACH_POINTER(object, finding->objects)
            is_about_it |= object == attempt.absent;
        if (is_about_it)
            return finding;
    }
    return NULL;
}

static struct finding *reason_for(const struct judge *judge, struct attempt attempt)
{
    struct finding *reason = check_for_reason(judge, attempt);
    const struct failed_call *call = attempt.call;
    if (!reason && (call ? call->is_question : object_is(attempt.absent, "libcuda")))
        reason = log_confirmation(&(struct finding){.id = "driver-missing"}, judge->evidence,
                                  judge->conclusions);
    if (!reason && call)
        reason = log_finding_of_status(status_of_call(call->name, call->status), "");
    return reason;
}

/* Takes out the note about the call, which this finding says more about. Returns whether an alarm
 * has the cause already. */
static bool make_room(struct conclusions *conclusions, struct attempt attempt,
                      const struct finding *reason)
{
    bool is_alarmed = false;
    size_t kept = 0;
    VEC_EACH_POINTER(finding, conclusions->findings) {
        bool is_cause = (attempt.call && str_equal(finding->key, calls_key(attempt.call))) ||
                        (reason && str_equal(finding->id, reason->id));
        if (is_cause && finding->severity == SEVERITY_NOTE)
            continue;
        is_alarmed |= finding->severity > SEVERITY_NOTE && (is_cause || finding->line);
        conclusions->findings.items[kept++] = finding;
    }
    conclusions->findings.count = kept;
    return is_alarmed;
}

static const char *describe_attempt(struct attempt attempt)
{
    if (attempt.call)
        return str_format("from %s: %s", attempt.call->caller, calls_describe(attempt.call));
    return str_format("from %s: %s was not found", object_label(attempt.user),
                      attempt.absent->name);
}

static void report(struct judge *judge, struct attempt attempt, traced_list members)
{
    const struct finding *reason = reason_for(judge, attempt);
    bool is_alarmed = make_room(judge->conclusions, attempt, reason);
    /* Without a GPU, or without code for one, nothing has been lost. */
    bool is_loss = machine_is_known(judge->machine) && has_gpu_code(attempt.process->model);
    struct finding *finding = judge_finding_of(judge, "gpu-unused");
    if (!finding)
        finding = conclusions_add(judge->conclusions,
                                  is_loss && !is_alarmed ? SEVERITY_WARNING : SEVERITY_NOTE,
                                  "gpu-unused", STAGE_RUN, KEY("run"), "%s", "");
    finding_set_title(finding, "%s tried for a GPU, and went on with the CPU: %s",
                      path_name(attempt.process->program),
                      reason ? reason->title : describe_attempt(attempt));
    finding->symptom = "it runs without an error, and is slower than on a GPU";
    finding->shows_evidence = true;
    finding_add_evidence(finding, "%s, %s", traced_labels(members), describe_attempt(attempt));
    if (reason && reason != judge_finding_of(judge, reason->id))
        str_list_add_all(&finding->evidence, reason->evidence);
    if (reason) {
        finding->fixes = reason->fixes;
        finding->package_needs = reason->package_needs;
        finding->library_needs = reason->library_needs;
    }
    if (!finding->fixes.count && attempt.absent)
        finding_add_advice(finding, NULL, "install %s, or put its folder in LD_LIBRARY_PATH",
                           attempt.absent->name);
}

void rules_unused_gpu(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    if (run_has_failed(run) && conclusions_count(judge->conclusions, SEVERITY_ERROR))
        return;
    VEC_EACH_POINTER(process, run->processes)
        if (process->gpus.count)
            return;
    struct attempt best = {0};
    traced_list members = {0};
    VEC_EACH_POINTER(process, run->processes) {
        if (!process->model || traced_has_failed(process) || calls_hides_gpus(process))
            continue;
        struct attempt attempt = attempt_of(process);
        if (!attempt.call && !attempt.absent)
            continue;
        if (!best.process || (has_gpu_code(process->model) && !has_gpu_code(best.process->model))) {
            best = attempt;
            members.count = 0;
        }
        if (str_equal(describe_attempt(attempt), describe_attempt(best)))
            VEC_PUSH(members, process);
    }
    if (best.process)
        report(judge, best, members);
}
