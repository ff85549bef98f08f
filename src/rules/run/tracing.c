/* Says so when the tracing itself has broken a command, in place of blaming the program. */
#include <signal.h>

#include "base/escape.h"
#include "base/path.h"
#include "rules/families.h"

static void advise(struct finding *finding, const struct traced_process *process)
{
    finding->symptom = "the command may work without `cuwhy run`";
    finding->shows_evidence = true;
    finding_add_action(
        finding,
        action_run(RUN_INSPECTS, str_format("cuwhy check %s", escape_shell(process->program))),
        "run the command alone, and have the program judged without running it");
}

/* The loader's complaint about this library, taken out of the conclusions. NULL if there is none.
 */
static const struct finding *take_complaint(struct conclusions *conclusions, const char *library)
{
    const struct finding *taken = NULL;
    size_t kept = 0;
    VEC_EACH_POINTER(finding, conclusions->findings) {
        if (str_equal(finding->id, "static-tls-exhausted") &&
            str_list_has(key_values(finding->key), library))
            taken = finding;
        else
            conclusions->findings.items[kept++] = finding;
    }
    conclusions->findings.count = kept;
    return taken;
}

static void judge_static_tls(struct judge *judge, const struct traced_process *process,
                             const char *library)
{
    enum { LOADER_FAILED = 127 };
    const struct finding *complaint = take_complaint(judge->conclusions, library);
    bool never_started = process->ending == ENDING_EXIT && process->code == LOADER_FAILED &&
                         !judge_finding_of(judge, "tracing-interfered");
    if (!complaint && !never_started)
        return;
    enum severity severity = SEVERITY_WARNING;
    if (run_has_failed(judge->evidence->run))
        severity = SEVERITY_ERROR;
    struct finding *finding = conclusions_add(
        judge->conclusions, severity, "tracing-interfered", STAGE_LOAD, KEY(library),
        "cuwhy's tracing, and no fault of the program, left %s without static TLS",
        path_name(library));
    finding_add_evidence(finding, "under an audit module, the loader of %s has less of it to give",
                         traced_label(process));
    if (complaint)
        str_list_add_all(&finding->evidence, complaint->evidence);
    advise(finding, process);
}

static void judge_sandbox(struct judge *judge, const struct traced_process *process)
{
    if (process->untraced || process->ending != ENDING_SIGNAL || process->code != SIGSYS ||
        judge_finding_of(judge, "tracing-interfered"))
        return;
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_NOTE, "tracing-interfered", STAGE_RUN, KEY(process->program),
        "%s died of a forbidden system call, which may have been one of cuwhy's tracing",
        traced_label(process));
    finding_add_evidence(finding, "the tracing opens and writes a file from inside each process");
    advise(finding, process);
}

void rules_tracing(struct judge *judge)
{
    VEC_EACH_POINTER(process, judge->evidence->run->processes) {
        VEC_EACH_POINTER(library, process->cramped)
            judge_static_tls(judge, process, library);
        judge_sandbox(judge, process);
    }
}
