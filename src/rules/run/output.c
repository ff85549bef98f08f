/* Makes findings from the clues in the command's output, and joins them to those of the trace. */
#include "advice/setting.h"
#include "base/map.h"
#include "facts/log_patterns.h"
#include "rules/families.h"
#include "rules/log/confirm.h"
#include "rules/log/dispatch.h"
#include "rules/log/fold.h"
#include "rules/run/calls.h"
#include "rules/run/migrated.h"

struct printed {
    struct finding *finding;
    const struct clue *clue; /* the first that it quotes */
};
typedef VEC(struct printed) printed_list;

static printed_list explain_output(const struct log *output, struct conclusions *conclusions)
{
    const char *prefix = "in the output, ";
    if (output->printed_by)
        prefix = str_format("%s%s, ", prefix, output->printed_by);
    struct analysis analysis = log_analyse(output, NULL, prefix);
    fault_list faults = log_fold(&analysis);
    VEC_EACH(fault, faults)
        setting_fit_fixes(fault->finding, fault->head->message.values);
    printed_list all = {0};
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_QUIET; severity--)
        VEC_EACH(fault, faults)
            if (fault->finding->severity == severity)
                VEC_PUSH(all, (struct printed){fault->finding, fault->clues.items[0]});
    size_t understood = analysis.messages.count;
    VEC_EACH_POINTER(clue, output->clues) {
        struct finding *finding = migrated_finding(clue, prefix);
        if (finding) {
            VEC_PUSH(all, (struct printed){finding, clue});
            understood++;
        }
    }
    if (understood < output->clues.count)
        unchecked_add(conclusions, "some messages in the command's output",
                      "the cuwhy that saved this run knew messages that this one does not");
    return all;
}

/* The finding of the trace that has the same cause, or NULL. */
static struct finding *find_cause(const struct judge *judge, struct printed printed)
{
    /* A missing symbol has a better cause, where the files show one. */
    static const char *const of_symbols[] = {"library-mixed-releases", "library-version-mismatch",
                                             "mpi-abi-mismatch", "abi-mismatch"};
    VEC_EACH_POINTER(finding, judge->conclusions->findings)
        if (!finding->line && finding->severity > SEVERITY_NOTE &&
            str_equal(finding_identity(finding), finding_identity(printed.finding)))
            return finding;
    if (printed.finding->severity == SEVERITY_NOTE)
        return NULL;
    struct finding *found = log_confirmation(printed.finding, judge->evidence, judge->conclusions);
    bool is_of_symbol = str_equal(printed.finding->id, "symbol-missing") ||
                        log_pattern_matches("undefined-symbol", printed.clue->text);
    for (size_t i = 0; i < COUNT_OF(of_symbols) && !found && is_of_symbol; i++)
        found = judge_finding_of(judge, of_symbols[i]);
    return found;
}

static bool has_sought_driver(const struct run *run)
{
    VEC_EACH_POINTER(process, run->processes)
        if (process->sought_driver_time)
            return true;
    return false;
}

/* A program that says it went on without a GPU has lost nothing on a machine that has none. */
static enum severity severity_of(const struct judge *judge, const struct finding *printed)
{
    enum severity severity = printed->severity;
    if (!run_has_failed(judge->evidence->run))
        severity = severity_lower(severity, SEVERITY_WARNING);
    if (severity == SEVERITY_WARNING && str_equal(printed->id, "driver-missing") &&
        !machine_is_known(judge->machine) && has_sought_driver(judge->evidence->run))
        return SEVERITY_NOTE;
    return severity;
}

/* The trace has only noted that the driver is absent, and the output may prove that it mattered. */
static bool add_to_note(struct judge *judge, const struct finding *cause,
                        const struct finding *printed, enum severity severity)
{
    struct finding *note = judge_note_of(judge, cause->id);
    if (!note || note->line)
        return false;
    str_list_add_all(&note->evidence, printed->evidence);
    note->severity = severity;
    if (severity > SEVERITY_NOTE)
        note->title = cause->title;
    return true;
}

static void add_printed(struct judge *judge, struct printed printed, bool is_explained)
{
    struct finding *finding = printed.finding;
    struct finding *cause = find_cause(judge, printed);
    enum severity severity = severity_of(judge, finding);
    if (cause && judge_finding_of(judge, cause->id)) {
        str_list_add_once(&cause->evidence, finding->evidence.items[0]);
        cause->severity = severity_higher(severity, cause->severity);
        return;
    }
    if (cause && add_to_note(judge, cause, finding, severity))
        return;
    if (is_explained && (severity == SEVERITY_NOTE || str_equal(finding->id, "rank-failed")))
        return;
    if (cause) {
        str_list_add_all(&cause->evidence, finding->evidence);
        finding = cause;
    }
    finding->severity = severity;
    VEC_PUSH(judge->conclusions->findings, finding);
}

/* People hide the GPUs to see a program's own error on the CPU. */
static bool is_meant_for_the_cpu(const struct run *run)
{
    bool is_meant = false;
    VEC_EACH_POINTER(process, run->processes) {
        if (!traced_has_failed(process) || !process->sought_driver_time)
            continue;
        is_meant = calls_hides_gpus(process) && traced_may_do_without_gpu(process) &&
                   !calls_main_failure(process, true);
        if (!is_meant)
            break;
    }
    return is_meant;
}

void rules_output(struct judge *judge)
{
    struct finding *hidden = judge_finding_of(judge, "device-hidden");
    size_t from_trace = hidden ? hidden->evidence.count : 0;
    bool is_explained = conclusions_count(judge->conclusions, SEVERITY_ERROR) ||
                        judge_finding_of(judge, "cuda-call-failed");
    struct map known = {0}; /* ranks that saved their own output often printed the same */
    VEC_EACH(output, judge->evidence->run->outputs) {
        printed_list all = explain_output(output, judge->conclusions);
        VEC_EACH(printed, all)
            if (!map_has(&known, finding_identity(printed->finding)))
                add_printed(judge, *printed, is_explained);
        VEC_EACH(printed, all)
            map_put(&known, finding_identity(printed->finding), NULL);
    }
    if (hidden && hidden->evidence.count == from_trace &&
        is_meant_for_the_cpu(judge->evidence->run))
        calls_leave_unproven(hidden);
}
