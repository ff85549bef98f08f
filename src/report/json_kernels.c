#include "report/json_kernels.h"

#include "facts/table.h"
#include "report/json_finding.h"

json_t *json_kernel_coverage(const struct run *run)
{
    struct kernel_coverage coverage = kernel_coverage_of(run);
    json_t *skipped = json_array();
    VEC_EACH(kernel, coverage.skipped)
        json_array_append_new(
            skipped, json_pack("{so so so}", "name", json_text(kernel->name), "reason",
                               json_text(kernel->reason), "why",
                               json_text(row_text(
                                   table_find("kernel-skips", "name", kernel->reason), "why"))));
    return json_pack("{ss sI sI sI sI so so}", "check", run->kernel_plan.scans ? "nan" : "replay",
                     "launches", (json_int_t)coverage.launches, "checked_launches",
                     (json_int_t)coverage.checked_launches, "skipped_launches",
                     (json_int_t)coverage.skipped_launches, "graph_launches",
                     (json_int_t)coverage.graph_launches, "checked", json_texts(coverage.checked),
                     "skipped", skipped);
}
