/* A running process, given with --pid. */
#include "collect/process/running.h"
#include "collect/trace/look.h"
#include "diagnose/targets/kind.h"

static bool recognise(struct target *target)
{
    return target->request->meaning == TARGET_IS_PID;
}

/* Several ranks are one job, which is reported once, with the last that can be read. */
static bool is_last_of_job(const struct diagnosis_request *request)
{
    for (size_t i = request->job_pids.count; i-- > 0;)
        if (fs_link_target(fs_host(), str_format("/proc/%s/exe", request->job_pids.items[i])))
            return request->job_pids.items[i] == request->target;
    return false;
}

static bool collect(const struct target *target, struct error *error)
{
    const char *pid = target->request->target;
    target->collector->evidence->target = str_format("process %s", pid);
    if (!running_collect(target->collector, pid, error))
        return false;
    if (is_last_of_job(target->request))
        look_collect(target->collector, target->request->job_pids);
    return true;
}

static const char *describe(const struct evidence *evidence)
{
    const struct process_model *process = evidence->processes.items[0];
    if (!process->processor)
        return NULL;
    return str_format("%s program %s, has loaded %s", process->processor,
                      str_or(process->objects.items[0]->path, process->objects.items[0]->name),
                      target_count_libraries(process));
}

static bool is_sound(const struct evidence *evidence)
{
    return evidence->target && evidence->processes.count;
}

const struct target_kind process_target = {
    .subject = "process",
    .recognise = recognise,
    .collect = collect,
    .describe = describe,
    .is_sound = is_sound,
    .is_one_program = true,
    .skips_fix_search = true, /* it has already loaded its libraries */
};
