#include "rules/log/explain.h"

#include "advice/rank.h"
#include "rules/log/dispatch.h"
#include "rules/log/fold.h"

static void note_limits(const struct log *log, struct conclusions *conclusions)
{
    if (log->problem)
        unchecked_add(conclusions, "the rest of the log", "%s", log->problem);
    if (log->was_sampled)
        unchecked_add(conclusions, "every one of the most frequent lines",
                      "they were sampled, so counts may be low");
    if (conclusions->findings.count)
        return;
    const char *reason = "nothing in this log is known";
    if (!log->lines)
        reason = "the log is empty (errors go to standard error: add 2>&1)";
    unchecked_add(
        conclusions, "the cause",
        "%s; run `cuwhy check PROGRAM` where it failed, or make the log again with "
        "CUDA_LOG_FILE=stderr and NCCL_DEBUG=WARN; for wrong numbers, run `cuwhy verify PROGRAM`",
        reason);
}

struct conclusions rules_explain(const struct log *log)
{
    struct analysis analysis = log_analyse(log, "");
    fault_list faults = log_fold(&analysis);
    struct conclusions conclusions = {0};
    VEC_EACH(fault, faults)
        VEC_PUSH(conclusions.findings, fault->finding);
    conclusions_sort(&conclusions);
    rank_fixes(&conclusions, NULL);
    note_limits(log, &conclusions);
    return conclusions;
}
