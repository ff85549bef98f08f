/* The first kernel whose inputs were finite and whose output is not. */
#include "rules/families.h"
#include "rules/own/describe.h"

static const char *const values[] = {[VALUE_NAN] = "a NaN",
                                     [VALUE_PLUS_INFINITY] = "an infinity",
                                     [VALUE_MINUS_INFINITY] = "a negative infinity"};

static bool is_made(const struct incident *incident)
{
    return incident->kind == INCIDENT_NOT_FINITE && !incident->not_finite.looks_deliberate &&
           !incident->not_finite.input_has_nan;
}

static bool is_expected(const struct traced_process *process, const struct incident *incident)
{
    return process->kernels->scales_loss && incident->not_finite.is_in_backward;
}

/* The one that made a NaN, or NULL. */
static const struct incident *nan_of(const struct traced_process *process)
{
    VEC_EACH(incident, process->kernels->incidents)
        if (is_made(incident) && !is_expected(process, incident) &&
            incident->not_finite.value == VALUE_NAN)
            return incident;
    return NULL;
}

static bool has_infinite_input(const struct incident *incident)
{
    return incident &&
           (incident->not_finite.input_has_plus || incident->not_finite.input_has_minus);
}

static bool is_infinity(const struct traced_process *process, const struct incident *incident)
{
    return is_made(incident) && !is_expected(process, incident) &&
           incident->not_finite.value != VALUE_NAN;
}

/* The kernel whose infinity the process's NaN was made from: the latest with a fitting sign. */
static const struct incident *source_of_nan(const struct traced_process *process)
{
    const struct incident *nan = nan_of(process);
    const struct incident *source = NULL;
    VEC_EACH(incident, process->kernels->incidents)
        if (has_infinite_input(nan) && is_infinity(process, incident) &&
            (incident->not_finite.value == VALUE_PLUS_INFINITY ? nan->not_finite.input_has_plus
                                                               : !nan->not_finite.input_has_plus))
            source = incident;
    return source;
}

/* A NaN that comes of an infinity is reported with the kernel that made the infinity. */
static bool is_cause(const struct traced_process *process, const struct incident *incident)
{
    if (incident == nan_of(process))
        return !source_of_nan(process);
    VEC_EACH(earlier, process->kernels->incidents)
        if (is_infinity(process, earlier) &&
            earlier->not_finite.value == incident->not_finite.value)
            return earlier == incident || incident == source_of_nan(process);
    return false;
}

static bool is_skipped_step(const struct traced_process *process, const struct incident *incident)
{
    VEC_EACH(earlier, process->kernels->incidents)
        if (is_made(earlier) && is_expected(process, earlier))
            return earlier == incident;
    return false;
}

/* Of what is not blamed, only the first that could surprise, and only if no NaN was made. */
static bool is_worth_a_note(const struct traced_process *process, const struct incident *incident)
{
    VEC_EACH(other, process->kernels->incidents)
        if (other->kind == INCIDENT_NOT_FINITE && !is_made(other) && !is_expected(process, other) &&
            other->not_finite.value != VALUE_MINUS_INFINITY)
            return other == incident && !nan_of(process);
    return false;
}

static struct finding *add_finding(struct judge *judge, enum severity severity,
                                   const struct occurrence *occurrence, const char *did)
{
    const struct incident *incident = occurrence->incident;
    struct finding *finding =
        own_add_finding(judge, severity, "result-not-finite", occurrence,
                        str_format("the kernel %s%s%s %s", str_or(incident->name, "without a name"),
                                   own_launched_at(incident), incident->site.file ? "," : "", did));
    finding_add_evidence(finding, "%s", own_describe_buffer(incident));
    return finding;
}

static void advise(struct finding *finding, const struct incident *incident)
{
    if (has_infinite_input(incident))
        finding_add_advice(finding, NULL,
                           "look for a row that is masked whole, or for a mask or sentinel that is "
                           "subtracted from itself or multiplied by 0");
    else if (incident->not_finite.value == VALUE_NAN)
        finding_add_advice(
            finding, NULL,
            "look for 0/0, or a root, logarithm or power of a negative number; clamp "
            "the input, or add a small constant");
    else if (str_equal(incident->type, "FP16"))
        finding_add_advice(finding, NULL,
                           "FP16 ends at 65504: do this step in BF16 or FP32, or scale its inputs "
                           "down; also look for a division by 0");
    else
        finding_add_advice(finding, NULL,
                           "look for a division by 0, a logarithm of 0 or an exponential that "
                           "overflows; clamp the input, or add a small constant");
    if (incident->not_finite.is_in_backward)
        finding_add_advice(finding, NULL,
                           "it is in the backward pass: torch.autograd.set_detect_anomaly(True) "
                           "shows the forward line whose gradient has a NaN");
}

static void report_cause(struct judge *judge, const struct occurrence *occurrence)
{
    const struct incident *incident = occurrence->incident;
    const struct incident *nan = nan_of(occurrence->processes.items[0]);
    bool leads_to_nan = nan && incident == source_of_nan(occurrence->processes.items[0]);
    const char *from =
        has_infinite_input(incident) ? "an infinity that it was given" : "finite inputs";
    enum severity severity = SEVERITY_WARNING;
    if (nan == incident || leads_to_nan)
        severity = SEVERITY_ERROR;
    else if (incident->not_finite.value == VALUE_MINUS_INFINITY)
        severity = SEVERITY_NOTE; /* sound programs take the logarithm of 0 */
    struct finding *finding =
        add_finding(judge, severity, occurrence,
                    str_format("made %s from %s", values[incident->not_finite.value], from));
    finding->shows_evidence = true;
    if (has_infinite_input(incident))
        finding_add_evidence(finding, "no kernel overflowed before: the infinity is a mask or a "
                                      "constant, or came from the host");
    if (leads_to_nan)
        finding_add_evidence(finding, "the kernel %s%s%s then made a NaN from an infinity",
                             str_or(nan->name, "without a name"), own_launched_at(nan),
                             nan->site.file ? "," : "");
    finding->symptom = "what is computed from it is NaN or infinite too";
    advise(finding, incident);
}

static void report_skipped_step(struct judge *judge, const struct occurrence *occurrence)
{
    unsigned steps = occurrence->incident->not_finite.repeats + 1;
    struct finding *finding = add_finding(
        judge, SEVERITY_NOTE, occurrence,
        str_format(
            "was the first to overflow in a backward pass; the loss scaler skipped %u step%s",
            steps, str_plural(steps)));
    finding->symptom = "that is normal while the scale settles";
    finding_add_advice(finding, NULL,
                       "if most steps are skipped, run one in FP32 without the scaler");
}

static void report_unblamed(struct judge *judge, const struct occurrence *occurrence)
{
    const struct not_finite *own = &occurrence->incident->not_finite;
    const char *did = str_format("wrote %s that looks like a constant", values[own->value]);
    if (own->input_has_nan)
        did = "passed on a NaN that no checked kernel made";
    struct finding *finding = add_finding(judge, SEVERITY_NOTE, occurrence, did);
    finding->symptom = "that may be meant, or harmless";
    finding_add_advice(
        finding, NULL, "%s",
        own->input_has_nan
            ? "check the data that comes from the host, and memory that is never written"
            : "if it is no sentinel, look for an overflow or a division by 0");
}

void rules_not_finite(struct judge *judge)
{
    const struct run *run = judge->evidence->run;
    occurrence_list causes = own_occurrences(run, is_cause);
    occurrence_list skipped_steps = own_occurrences(run, is_skipped_step);
    occurrence_list others = own_occurrences(run, is_worth_a_note);
    VEC_EACH_POINTER(occurrence, causes)
        report_cause(judge, occurrence);
    VEC_EACH_POINTER(occurrence, skipped_steps)
        report_skipped_step(judge, occurrence);
    VEC_EACH_POINTER(occurrence, others)
        report_unblamed(judge, occurrence);
}
