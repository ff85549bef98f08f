#include "rules/log/confirm.h"

static bool may_be(const struct finding *from_log, const char *id)
{
    return str_equal(from_log->id, id) || finding_has_alternative(from_log, id);
}

/* A check does not report a machine without a GPU, but for a program that wanted one it is the
 * cause. */
static struct finding *absent_gpu(const struct evidence *evidence)
{
    if (machine_is_known(&evidence->machine))
        return NULL;
    const char *place = "machine";
    const char *how = "; on a cluster, inside a job that asks for one";
    if (evidence->machine.is_container) {
        place = "container";
        how = ", in a container started with --gpus all";
    }
    struct finding *finding =
        conclusions_add(&(struct conclusions){0}, SEVERITY_ERROR, "driver-missing", STAGE_RUN, NULL,
                        "this %s has no NVIDIA driver and no NVIDIA GPU", place);
    finding_add_evidence(finding, "no kernel module is loaded, and no NVIDIA device is on the bus");
    finding->symptom = "CUDA fails with error 35 or 100";
    finding_add_advice(finding, NULL, "run the program on a machine with a GPU%s", how);
    return finding;
}

static struct finding *confirmation(const struct finding *from_log,
                                    const struct conclusions *from_check)
{
    VEC_EACH_POINTER(finding, from_check->findings)
        if (!finding->line && finding->severity > SEVERITY_NOTE && may_be(from_log, finding->id))
            return finding;
    return NULL;
}

struct finding *log_confirmation(const struct finding *from_log, const struct evidence *evidence,
                                 const struct conclusions *from_check)
{
    struct finding *found = confirmation(from_log, from_check);
    if (!found && may_be(from_log, "driver-missing"))
        return absent_gpu(evidence);
    return found;
}

static struct finding *confirm(const struct finding *from_log, struct finding *found)
{
    str_list evidence = str_list_of(from_log->evidence.items[0]);
    VEC_EACH_POINTER(line, found->evidence)
        VEC_PUSH(evidence, line);
    found->evidence = evidence;
    found->line = from_log->line;
    found->count = from_log->count;
    found->severity = severity_higher(found->severity, from_log->severity);
    if (found->rank == NO_RANK)
        found->rank = from_log->rank;
    return found;
}

void log_add_check(struct conclusions *from_log, const struct evidence *evidence,
                   const struct conclusions *from_check)
{
    struct finding *no_gpu = absent_gpu(evidence);
    VEC_EACH(slot, from_log->findings) {
        struct finding *finding = *slot;
        struct finding *found = confirmation(finding, from_check);
        if (!found && no_gpu && !no_gpu->line && may_be(finding, no_gpu->id))
            found = no_gpu;
        if (found)
            *slot = confirm(finding, found);
        else if (finding->severity > SEVERITY_NOTE)
            finding_add_evidence(finding, "a check of %s does not show this now",
                                 str_or(evidence->target, "this machine"));
    }
    VEC_EACH_POINTER(finding, from_check->findings)
        if (!finding->line)
            VEC_PUSH(from_log->findings, finding);
    VEC_EACH(unchecked, from_check->unchecked)
        VEC_PUSH(from_log->unchecked, *unchecked);
    from_log->verdicts = from_check->verdicts;
    conclusions_sort(from_log);
}
