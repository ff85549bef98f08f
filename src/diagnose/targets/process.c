/* A running process, given with --pid. */
#include "collect/process/running.h"
#include "diagnose/targets/kind.h"

static bool recognise(struct target *target)
{
    return target->request->meaning == TARGET_IS_PID;
}

static bool collect(const struct target *target, struct error *error)
{
    const char *pid = target->request->target;
    target->collector->evidence->target = str_format("process %s", pid);
    return running_collect(target->collector, pid, error);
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
