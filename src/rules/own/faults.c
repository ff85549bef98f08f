/* A kernel that faulted, or that the driver would not launch. */
#include "rules/own/faults.h"

#include "base/path.h"
#include "facts/libraries.h"
#include "facts/statuses.h"
#include "rules/families.h"
#include "rules/own/describe.h"

static const struct row *row_of(const char *table, int status)
{
    return table_find(table, "status", str_format("%d", status));
}

static bool is_fault(const struct traced_process *process, const struct incident *incident)
{
    (void)process;
    return incident->kind == INCIDENT_FAULT;
}

/* NVIDIA's libraries try launches that they can do without. */
static bool is_refusal(const struct traced_process *process, const struct incident *incident)
{
    const char *library = incident->site.library;
    return incident->kind == INCIDENT_REFUSED &&
           (traced_has_failed(process) || !library || !library_by_name(path_name(library)));
}

bool own_fault_explains(const struct traced_process *process, const struct failed_call *call)
{
    if (!process->kernels)
        return false;
    VEC_EACH(incident, process->kernels->incidents) {
        if (is_fault(process, incident) && str_starts(call->name, "cu") &&
            row_of("kernel-faults", call->status))
            return true;
        if (is_refusal(process, incident) && str_contains(call->name, "Launch"))
            return true;
    }
    return false;
}

static const char *name_of_status(int code)
{
    const char *name = row_text(status_of_call("cudaLaunchKernel", code), "name");
    return name ? name : str_format("status %d", code);
}

static const struct failed_call *first_explained(const struct traced_process *process)
{
    VEC_EACH(call, process->failures)
        if (own_fault_explains(process, call))
            return call;
    return NULL;
}

static const char *fault_title(const struct incident *incident, const char *did)
{
    const struct device_fault *fault = &incident->fault;
    const char *at = "";
    if (fault->device_file)
        at = str_format(" at %s:%u", path_name(fault->device_file), fault->device_line);
    if (!incident->name)
        return str_format("a kernel %s%s", did, at);
    return str_format("the kernel %s %s%s%s", incident->name, did, at, own_launched_at(incident));
}

static void describe_fault(struct finding *finding, const struct occurrence *occurrence)
{
    const struct device_fault *fault = &occurrence->incident->fault;
    const struct failed_call *call = first_explained(occurrence->processes.items[0]);
    if (fault->device_file)
        finding_add_evidence(finding, "on the GPU, it was at %s:%u", fault->device_file,
                             fault->device_line);
    if (fault->assertion)
        finding_add_evidence(finding, "the assertion is `%s`", fault->assertion);
    if (fault->suspects.count)
        finding_add_evidence(finding, "these were not seen to end, the latest first: %s%s",
                             str_join(fault->suspects, "; "),
                             fault->has_more_suspects ? "; and earlier ones" : "");
    if (fault->is_in_replay)
        finding_add_evidence(finding, "it ended well once, and then faulted when cuwhy replayed it "
                                      "from the same memory, so it has a race");
    if (call)
        finding_add_evidence(finding, "the program first met it in %s, as %s", call->name,
                             name_of_status(call->status));
}

static void advise_on_fault(struct finding *finding, const struct run *run, const struct row *kind)
{
    const struct incident *incident = finding->incident;
    const struct device_fault *fault = &incident->fault;
    const struct kernel_plan *plan = &run->kernel_plan;
    bool lacks_launch = !incident->launch && !fault->was_dumped;
    bool lacks_line = !fault->device_file && fault->has_line_information;
    if (!plan->verifies)
        own_add_verify(finding, run, "--sync ",
                       incident->name ? "find the line that launched it"
                                      : "find the kernel, and the line that launched it");
    else if (!plan->synchronizes && !fault->was_dumped && (lacks_launch || lacks_line))
        own_add_verify(finding, run, "--sync ", "wait for each launch, to find the lines");
    finding_add_advice(finding, NULL, "%s", str_or(row_text(kind, "advice"), "check the kernel"));
    if (row_text(kind, "sanitizer"))
        own_add_sanitizer(finding, run, "memcheck", "find the address and the thread");
    if (plan->verifies && incident->symbol && !fault->device_file && !fault->has_line_information)
        finding_add_advice(finding, NULL,
                           "if the kernel is yours, build it with -lineinfo to get its line too");
}

static void report_fault(struct judge *judge, const struct occurrence *occurrence)
{
    const struct incident *incident = occurrence->incident;
    const struct row *kind = row_of("kernel-faults", incident->fault.status);
    struct finding *finding =
        own_add_finding(judge, SEVERITY_ERROR, "kernel-fault", occurrence,
                        fault_title(incident, str_or(row_text(kind, "did"), "faulted")));
    describe_fault(finding, occurrence);
    finding->symptom = str_format("every later CUDA call fails with %s, far from the cause",
                                  name_of_status(incident->fault.status));
    advise_on_fault(finding, judge->evidence->run, kind);
}

static void report_refusal(struct judge *judge, const struct occurrence *occurrence)
{
    const struct incident *incident = occurrence->incident;
    const struct traced_process *process = occurrence->processes.items[0];
    const struct run *run = judge->evidence->run;
    bool is_error =
        run->kernel_plan.verifies || (traced_has_failed(process) && run_has_failed(run));
    struct finding *finding = own_add_finding(
        judge, is_error ? SEVERITY_ERROR : SEVERITY_WARNING, "kernel-fault", occurrence,
        str_format("the kernel %s%s%s never ran: %s", str_or(incident->name, "without a name"),
                   own_launched_at(incident), incident->site.file ? "," : "",
                   name_of_status(incident->fault.status)));
    const struct failed_call *call = first_explained(process);
    for (size_t i = 0; call && i < call->messages.count; i++)
        finding_add_evidence(finding, "the driver says: %s", call->messages.items[i]);
    finding->symptom = "its results are missing, and only cudaGetLastError tells";
    finding_add_advice(finding, NULL, "%s",
                       str_or(row_text(row_of("kernel-refusals", incident->fault.status), "advice"),
                              "check the sizes of the launch"));
}

void rules_kernel_faults(struct judge *judge)
{
    occurrence_list refusals = own_occurrences(judge->evidence->run, is_refusal);
    occurrence_list faults = own_occurrences(judge->evidence->run, is_fault);
    VEC_EACH_POINTER(occurrence, refusals)
        report_refusal(judge, occurrence);
    VEC_EACH_POINTER(occurrence, faults)
        report_fault(judge, occurrence);
}
