#include "base/map.h"
#include "evidence/run.h"

static void add_counts(struct kernel_coverage *all, const struct kernel_activity *own)
{
    all->launches += own->launches;
    all->checked_launches += own->checked_launches;
    all->skipped_launches += own->skipped_launches;
    all->graph_launches += own->graph_launches;
    all->unnamed_launches += own->unnamed_launches;
}

struct kernel_coverage kernel_coverage_of(const struct run *run)
{
    struct kernel_coverage all = {0};
    struct map checked = {0};
    struct map skipped = {0};
    VEC_EACH_POINTER(process, run->processes) {
        if (!process->kernels)
            continue;
        add_counts(&all, process->kernels);
        VEC_EACH_POINTER(name, process->kernels->checked) {
            if (!map_has(&checked, name))
                VEC_PUSH(all.checked, name);
            map_put(&checked, name, NULL);
        }
        VEC_EACH(kernel, process->kernels->skipped) {
            all.has_stuck |= str_equal(kernel->reason, "stuck");
            if (!map_has(&skipped, KEY(kernel->name, kernel->reason)))
                VEC_PUSH(all.skipped, *kernel);
            map_put(&skipped, KEY(kernel->name, kernel->reason), NULL);
        }
    }
    return all;
}
