/* From the clues in a log to suspects. */
#include <string.h>

#include "base/arena.h"
#include "base/pattern.h"
#include "rules/log/case.h"
#include "rules/log/template.h"
#include "rules/rules.h"

bool clue_has_rule(const struct clue *clue, const char *rule)
{
    return row_is(clue->signature, "rule", rule);
}

const char *lead_get(const struct lead *lead, const char *name)
{
    return values_get(lead->values, name);
}

void lead_set(struct lead *lead, const char *name, const char *text)
{
    VEC_PUSH(lead->values, (struct named_value){name, text});
}

void lead_flag(struct lead *lead, const char *name, bool holds)
{
    lead_set(lead, name, holds ? "yes" : NULL);
}

struct lead lead_from(const struct log_case *the_case, const struct clue *clue)
{
    struct lead lead = {.clue = clue};
    VEC_EACH(value, the_case->context)
        VEC_PUSH(lead.values, *value);
    VEC_EACH(value, clue->values)
        VEC_PUSH(lead.values, *value);
    return lead;
}

static enum weight weight_of(const struct row *record, enum weight otherwise)
{
    static const char *const names[] = {"consequence", "symptom", "cause", "root"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (row_is(record, "weight", names[i]))
            return (enum weight)i;
    return otherwise;
}

static void add_fixes(struct finding *finding, const struct row *cause, value_list values)
{
    static const char arrow[] = " => ";
    str_list fixes = row_list(cause, "fix");
    VEC_EACH_POINTER(fix, fixes) {
        const char *mark = strstr(fix, arrow);
        const char *text =
            template_fill(mark ? str_slice(fix, (size_t)(mark - fix)) : fix, values, false);
        const char *command = mark ? template_fill(mark + strlen(arrow), values, true) : NULL;
        if (text && (command || !mark))
            finding_add_fix(finding, command, "%s", text);
    }
}

/* Programs log what they merely try at a low level, and builds say that they finished. */
static bool program_went_on(const struct row *cause, const struct lead *lead)
{
    static const char low_level[] = "^\\W*(?:Debug|Trace):|(?<![_-])\\b(?:DEBUG|TRACE)\\b(?![=_])|"
                                    "\\[(?:debug|trace|D|V)\\]|level=(?i:debug|trace)";
    return lead_get(lead, row_text(cause, "note_if")) ||
           (!row_is(cause, "at_any_level", "yes") && pattern_matches(low_level, lead->clue->text));
}

struct suspect *suspect_from_record(struct log_case *the_case, const struct lead *lead,
                                    const struct row *cause)
{
    const struct clue *clue = lead->clue;
    struct finding *finding = ARENA_NEW(struct finding);
    *finding =
        (struct finding){.id = row_text(cause, "id"),
                         .severity = severity_parse(str_or(row_text(cause, "severity"), "error")),
                         .line = clue->line,
                         .count = clue->count};
    finding->title =
        str_or(template_fill(row_text(cause, "title"), lead->values, false), clue->text);
    finding->symptom =
        str_or(template_fill(row_text(cause, "symptom"), lead->values, false), "it fails");
    str_list lines = row_list(cause, "evidence");
    VEC_EACH_POINTER(line, lines)
        str_list_add_once(&finding->evidence, template_fill(line, lead->values, false));
    str_list others = row_list(cause, "also");
    VEC_EACH_POINTER(other, others) {
        const char *text = template_fill(strchr(other, ':') + 2, lead->values, false);
        if (text)
            VEC_PUSH(finding->alternatives,
                     (struct alternative){str_slice(other, strcspn(other, ":")), text});
    }
    add_fixes(finding, cause, lead->values);
    if (finding->severity > SEVERITY_NOTE && program_went_on(cause, lead)) {
        finding->severity = SEVERITY_NOTE;
        finding_add_evidence(finding, "the program only tried this, and went on");
    }

    struct suspect *suspect = ARENA_NEW(struct suspect);
    *suspect = (struct suspect){.clue = clue,
                                .finding = finding,
                                .group = str_or(row_text(cause, "group"), ""),
                                .excuses = row_is(cause, "excuses", "yes")};
    suspect->subject = values_get(clue->values, "file");
    suspect->weight = weight_of(clue->signature, weight_of(cause, WEIGHT_CAUSE));
    VEC_PUSH(the_case->suspects, suspect);
    return suspect;
}

struct suspect *suspect_add(struct log_case *the_case, const struct lead *lead, const char *cause)
{
    return suspect_from_record(the_case, lead, table_find("causes", "name", cause));
}

bool record_applies(const struct row *record, const struct lead *lead)
{
    const char *needs = row_text(record, "needs");
    const char *line = row_text(record, "line");
    return (!needs || lead_get(lead, needs)) && !lead_get(lead, row_text(record, "unless")) &&
           (!line || pattern_matches(line, lead->clue->text));
}

static void follow(struct log_case *the_case, const struct clue *clue)
{
    static const struct {
        const char *name;
        void (*apply)(struct log_case *the_case, struct lead *lead);
    } rules[] = {
        {"missing-library", log_missing_library},
        {"version-node", log_version_node},
        {"built-and-loaded", log_built_and_loaded},
        {"undefined-symbol", log_undefined_symbol},
        {"link-undefined", log_link_undefined},
        {"link-not-found", log_link_not_found},
        {"link-needed", log_link_needed},
        {"architecture", log_architecture},
        {"ptx-version", log_ptx_version},
        {"host-compiler", log_host_compiler},
        {"status", log_status},
        {"xid", log_xid},
    };
    const struct row *signature = clue->signature;
    struct lead lead = lead_from(the_case, clue);
    if (!record_applies(signature, &lead))
        return;
    if (row_text(signature, "id"))
        suspect_from_record(the_case, &lead, signature);
    else if (row_text(signature, "cause"))
        suspect_add(the_case, &lead, row_text(signature, "cause"));
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (clue_has_rule(clue, rules[i].name))
            rules[i].apply(the_case, &lead);
}

static void note_limits(const struct log *log, struct conclusions *conclusions)
{
    if (log->problem)
        unchecked_add(conclusions, "the rest of the log", "%s", log->problem);
    if (log->was_sampled)
        unchecked_add(conclusions, "every one of the most frequent lines",
                      "they were sampled, so counts may be low");
    if (conclusions->findings.count)
        return;
    unchecked_add(
        conclusions, "the cause",
        "%s; run `cuwhy check PROGRAM` where it failed, or make the log again with "
        "CUDA_LOG_FILE=stderr and NCCL_DEBUG=WARN; for wrong numbers, run `cuwhy verify PROGRAM`",
        log->lines ? "nothing in this log is known"
                   : "the log is empty (errors go to standard error: add 2>&1)");
}

struct conclusions rules_explain(const struct log *log)
{
    struct log_case the_case = {.log = log};
    VEC_EACH_POINTER(clue, log->clues)
        if (clue_has_rule(clue, "context"))
            VEC_EACH(value, clue->values)
                if (!values_get(the_case.context, value->name))
                    VEC_PUSH(the_case.context, *value);
    if (values_get(the_case.context, "configure_failed"))
        VEC_PUSH(the_case.context, (struct named_value){"configured", NULL});
    VEC_EACH_POINTER(clue, log->clues)
        follow(&the_case, clue);
    log_nccl_versions(&the_case);
    log_ranks(&the_case);
    struct conclusions conclusions = suspects_fold(&the_case);
    conclusions_sort(&conclusions);
    note_limits(log, &conclusions);
    return conclusions;
}
