#include "report/text.h"

#include "report/report.h"

static void write_fix(const struct terminal *terminal, const struct fix *fix)
{
    terminal_write(terminal, INK_GREEN, "  fix%s: ", fix->proven ? " (proven)" : "");
    terminal_write(terminal, INK_PLAIN, "%s%s", fix->text, fix->command ? ":" : "");
    terminal_end_line(terminal);
    if (fix->command) {
        terminal_write(terminal, INK_BOLD, "      %s", fix->command);
        terminal_end_line(terminal);
    }
}

static void write_title(const struct terminal *terminal, const struct finding *finding)
{
    terminal_write(terminal, terminal_ink(finding->severity), "%s[%s]",
                   severity_name(finding->severity), finding->id);
    terminal_write(terminal, INK_BOLD, ": %s", finding->title);
    terminal_end_line(terminal);
}

void text_finding(const struct terminal *terminal, const struct finding *finding)
{
    write_title(terminal, finding);
    /* A note is one line and its fix, so that a healthy report stays short. */
    bool is_brief = finding->severity == SEVERITY_NOTE && !terminal->verbose && !finding->line &&
                    !finding->shows_evidence;
    for (size_t i = 0; !is_brief && i < finding->evidence.count; i++) {
        terminal_write(terminal, INK_PLAIN, "  %s", finding->evidence.items[i]);
        terminal_end_line(terminal);
    }
    if (!is_brief && finding->symptom && !str_contains(finding->title, finding->symptom)) {
        terminal_write(terminal, INK_FAINT, "  symptom: ");
        terminal_write(terminal, INK_PLAIN, "%s", finding->symptom);
        terminal_end_line(terminal);
    }
    VEC_EACH(other, finding->alternatives) {
        terminal_write(terminal, INK_FAINT, "  or else: ");
        terminal_write(terminal, INK_PLAIN, "%s [%s]", other->text, other->id);
        terminal_end_line(terminal);
    }
    VEC_EACH(fix, finding->fixes)
        if (!is_brief || fix == finding->fixes.items)
            write_fix(terminal, fix);
}

static const char *all_clear_for(const struct evidence *evidence)
{
    if (evidence->verification)
        return verification_is_incomplete(evidence->verification)
                   ? "could not check"
                   : "the numbers are right and repeatable";
    if (evidence->run && run_has_failed(evidence->run))
        return "no known fault of the CUDA stack in this run";
    return evidence->log ? "no known fault of the CUDA stack in this log" : "no problems found";
}

const char *text_total(const struct diagnosis *diagnosis)
{
    str_list counts = {0};
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_NOTE; severity--) {
        size_t count = conclusions_count(&diagnosis->conclusions, severity);
        if (count)
            VEC_PUSH(counts,
                     str_format("%zu %s%s", count, severity_name(severity), str_plural(count)));
    }
    return counts.count ? str_join(counts, ", ") : all_clear_for(&diagnosis->evidence);
}

void text_unchecked(const struct terminal *terminal, const struct conclusions *conclusions)
{
    VEC_EACH(unchecked, conclusions->unchecked) {
        terminal_write(terminal, INK_FAINT, "not checked: ");
        terminal_write(terminal, INK_PLAIN, "%s: %s", unchecked->what, unchecked->why);
        terminal_end_line(terminal);
    }
}

static void write_conclusions(const struct terminal *terminal, const struct diagnosis *diagnosis)
{
    const struct conclusions *conclusions = &diagnosis->conclusions;
    VEC_EACH_POINTER(finding, conclusions->findings) {
        terminal_end_line(terminal);
        text_finding(terminal, finding);
    }
    terminal_end_line(terminal);
    text_unchecked(terminal, conclusions);
    terminal_write(terminal, terminal_ink(conclusions_alarm(conclusions)), "%s",
                   text_total(diagnosis));
    if (conclusions_alarm(conclusions))
        terminal_write(terminal, INK_FAINT, "; `cuwhy help %s` explains more",
                       conclusions->findings.items[0]->id);
    terminal_end_line(terminal);
}

/* What the one change mends, the change, and then in full what it leaves. */
static void write_remedy(const struct terminal *terminal, const struct diagnosis *diagnosis)
{
    const struct conclusions *all = &diagnosis->conclusions;
    const struct finding *first = NULL;
    size_t mended = 0;
    size_t left = 0;
    text_heading(terminal, &diagnosis->evidence);
    VEC_EACH_POINTER(finding, all->findings) {
        if (!finding_proven_fix(finding))
            continue;
        if (!mended++) {
            first = finding;
            terminal_end_line(terminal);
        }
        write_title(terminal, finding);
    }
    for (size_t i = 0; first && i < first->fixes.count; i++)
        if (!i || terminal->verbose || first->fixes.items[i].is_lasting)
            write_fix(terminal, &first->fixes.items[i]);
    VEC_EACH_POINTER(finding, all->findings)
        if (finding->severity > SEVERITY_NOTE && !finding_proven_fix(finding)) {
            terminal_end_line(terminal);
            text_finding(terminal, finding);
            left++;
        }
    terminal_end_line(terminal);
    if (mended && left)
        terminal_write(terminal, INK_YELLOW, "the proven fix mends %zu of %zu findings", mended,
                       mended + left);
    else if (left)
        terminal_write(terminal, INK_RED, "no change of the environment is proven to help");
    else
        terminal_write(terminal, INK_GREEN,
                       mended ? "with the proven fix, the check finds no problem"
                              : "nothing to fix");
    terminal_end_line(terminal);
}

void report_text(FILE *out, diagnosis_list diagnoses, const struct report_style *style)
{
    struct terminal terminal = terminal_start(out, style);
    VEC_EACH_POINTER(diagnosis, diagnoses) {
        if (diagnosis != diagnoses.items[0])
            terminal_end_line(&terminal);
        if (style->view == VIEW_FIX) {
            write_remedy(&terminal, diagnosis);
            continue;
        }
        if (style->view == VIEW_TREE)
            text_tree(&terminal, &diagnosis->evidence);
        else
            text_summary(&terminal, diagnosis);
        write_conclusions(&terminal, diagnosis);
    }
}
