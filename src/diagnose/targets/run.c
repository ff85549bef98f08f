/* A command that `cuwhy run` has traced. diagnose/run.c collects it. */
#include "diagnose/targets/kind.h"

static const char *describe(const struct evidence *evidence)
{
    const struct run *run = evidence->run;
    size_t ranks = 0;
    str_list hosts = {0};
    VEC_EACH_POINTER(process, run->processes) {
        ranks += process->is_the_rank;
        str_list_add_once(&hosts, process->host);
    }
    const char *size = target_count(ranks, "rank", "ranks");
    if (!ranks)
        size = target_count(run->processes.count + run->folded_count, "process", "processes");
    if (hosts.count > 1)
        size = str_format("%s on %zu nodes", size, hosts.count);
    return str_format("%s, with %s", run_describe(run), size);
}

static bool is_sound(const struct evidence *evidence)
{
    return evidence->target && evidence->run;
}

const struct target_kind run_target = {
    .subject = "run",
    .describe = describe,
    .is_sound = is_sound,
    .has_run = true,
};
