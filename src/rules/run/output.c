/* Joins what the command printed to what was seen of it. */
#include "base/arena.h"
#include "rules/families.h"
#include "rules/log/confirm.h"
#include "rules/run/case.h"

static bool has_error(const struct judge *judge)
{
    return conclusions_count(judge->conclusions, SEVERITY_ERROR);
}

static struct finding *seen_finding(const struct judge *judge, const struct finding *printed)
{
    /* A symbol that is missing has a better cause, where the files show one. */
    static const char *const of_symbols[] = {"library-mixed-releases", "library-version-mismatch",
                                             "mpi-abi-mismatch", "abi-mismatch"};
    struct finding *found = log_confirmation(printed, judge->evidence, judge->conclusions);
    bool is_of_symbol = str_equal(printed->id, "symbol-missing") ||
                        str_contains(printed->evidence.items[0], "undefined symbol");
    for (size_t i = 0; i < COUNT_OF(of_symbols) && !found && is_of_symbol; i++)
        found = judge_finding_of(judge, of_symbols[i]);
    return found;
}

void rules_output(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    bool is_explained = has_error(judge) || judge_finding_of(judge, "cuda-call-failed");
    VEC_EACH_POINTER(printed, run->output_findings) {
        struct finding *found =
            printed->severity > SEVERITY_NOTE ? seen_finding(judge, printed) : NULL;
        enum severity severity = run_has_failed(run)
                                     ? printed->severity
                                     : severity_lower(printed->severity, SEVERITY_WARNING);
        if (found && judge_finding_of(judge, found->id)) {
            finding_add_evidence(found, "in the output, %s", printed->evidence.items[0]);
            found->severity = severity > found->severity ? severity : found->severity;
            continue;
        }
        if (is_explained &&
            (printed->severity == SEVERITY_NOTE || str_equal(printed->id, "rank-failed")))
            continue;
        struct finding *copy = found ? found : ARENA_NEW(struct finding);
        if (!found) {
            *copy = *printed;
            copy->evidence = (str_list){0};
        }
        copy->severity = severity;
        VEC_EACH_POINTER(line, printed->evidence)
            finding_add_evidence(copy, "%s%s", str_contains(line, "line ") ? "in the output, " : "",
                                 line);
        VEC_PUSH(judge->conclusions->findings, copy);
    }
}
