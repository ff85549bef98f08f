/* One fault, one finding: repeats, other words for it, and its consequences fold into the cause. */
#include <stdlib.h>

#include "rules/log/case.h"

enum { MOST_QUOTES = 3, MOST_FIXES = 6, MOST_OF_ONE_ID = 5 };

/* A finding in the making. */
struct fault {
    const struct suspect *head;
    str_list subjects;
    VEC(const struct clue *) clues;
};
typedef VEC(struct fault) fault_list;

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = *(struct suspect *const *)left;
    const struct suspect *b = *(struct suspect *const *)right;
    bool a_is_note = a->finding->severity == SEVERITY_NOTE;
    if (a_is_note != (b->finding->severity == SEVERITY_NOTE))
        return a_is_note ? 1 : -1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->finding->alternatives.count != b->finding->alternatives.count) /* the surer first */
        return a->finding->alternatives.count < b->finding->alternatives.count ? -1 : 1;
    if (a->clue->line != b->clue->line)
        return a->clue->line < b->clue->line ? -1 : 1;
    /* Of two readings of one line, the one that says more. */
    if (a->clue->values.count != b->clue->values.count)
        return a->clue->values.count > b->clue->values.count ? -1 : 1;
    return a->clue->order < b->clue->order ? -1 : 1;
}

static bool is_same_fault(const struct suspect *head, const struct suspect *suspect)
{
    bool is_plain = !*suspect->group || suspect->weight < head->weight ||
                    head->clue->line == suspect->clue->line;
    bool both_matter =
        (head->finding->severity == SEVERITY_NOTE) == (suspect->finding->severity == SEVERITY_NOTE);
    return str_equal(head->finding->id, suspect->finding->id) && both_matter &&
           (is_plain || str_equal(head->group, suspect->group));
}

static bool explains(const struct suspect *head, const struct suspect *suspect)
{
    if (head->finding->severity == SEVERITY_NOTE)
        return head->excuses && suspect->weight < WEIGHT_CAUSE;
    bool is_same_message = head->clue->signature == suspect->clue->signature &&
                           (head->clue->line == suspect->clue->line ||
                            str_equal(head->clue->text, suspect->clue->text));
    if (is_same_message || finding_has_alternative(suspect->finding, head->finding->id))
        return true;
    return head->finding->severity == SEVERITY_ERROR && suspect->weight < WEIGHT_CAUSE &&
           suspect->weight < head->weight;
}

static void merge_fixes(struct finding *into, const struct finding *other)
{
    VEC_EACH(fix, other->fixes) {
        struct fix *same = NULL;
        VEC_EACH(known, into->fixes)
            if (str_equal(known->text, fix->text))
                same = known;
        if (same && same->command && str_starts(fix->text, "install with"))
            fix_add_words(same, fix->command);
        else if (!same && into->fixes.count < MOST_FIXES)
            VEC_PUSH(into->fixes, *fix);
    }
}

static void absorb(struct fault *fault, const struct suspect *suspect, bool is_same)
{
    struct finding *finding = fault->head->finding;
    VEC_PUSH(fault->clues, suspect->clue);
    if (suspect->finding->severity > finding->severity && finding->severity > SEVERITY_NOTE)
        finding->severity = suspect->finding->severity;
    if (!is_same || !suspect->subject || !fault->head->subject ||
        str_list_has(fault->subjects, suspect->subject))
        return;
    VEC_PUSH(fault->subjects, suspect->subject);
    merge_fixes(finding, suspect->finding);
}

static bool place(fault_list *faults, const struct suspect *suspect)
{
    size_t of_this_id = 0;
    VEC_EACH(fault, *faults) {
        of_this_id += str_equal(fault->head->finding->id, suspect->finding->id);
        if (is_same_fault(fault->head, suspect) || of_this_id == MOST_OF_ONE_ID) {
            absorb(fault, suspect, true);
            return true;
        }
    }
    VEC_EACH(fault, *faults)
        if (explains(fault->head, suspect)) {
            absorb(fault, suspect, false);
            return true;
        }
    return false;
}

/* Quotes each line once, and counts each once, however many signatures matched it. */
static struct finding *finish(const struct fault *fault)
{
    struct finding *finding = fault->head->finding;
    str_list evidence = {0};
    finding->count = 0;
    VEC_EACH(each, fault->clues) {
        const struct clue *clue = *each;
        bool is_new = true;
        for (const struct clue **earlier = fault->clues.items; earlier < each; earlier++)
            is_new &= (*earlier)->line != clue->line;
        finding->count += is_new ? clue->count : 0;
        if (is_new && evidence.count < MOST_QUOTES)
            VEC_PUSH(evidence,
                     str_format("line %lu%s: %s", clue->line,
                                clue->count > 1 ? str_format(" (%lu times)", clue->count) : "",
                                clue->text));
    }
    VEC_EACH_POINTER(line, finding->evidence)
        VEC_PUSH(evidence, line);
    finding->evidence = evidence;
    if (fault->subjects.count > 1) {
        str_list others = str_list_after(fault->subjects, 1);
        finding->title = str_format("%s; likewise %s", finding->title, str_join_some(others, 4));
    }
    return finding;
}

static void open_fault(fault_list *faults, const struct suspect *suspect)
{
    struct fault fault = {.head = suspect};
    VEC_PUSH(fault.clues, suspect->clue);
    str_list_add_once(&fault.subjects, suspect->subject);
    VEC_PUSH(*faults, fault);
}

struct conclusions suspects_fold(const struct log_case *the_case)
{
    fault_list faults = {0};
    if (the_case->suspects.count)
        qsort(the_case->suspects.items, the_case->suspects.count, sizeof(struct suspect *),
              compare_suspects);
    /* Causes, then the program's own faults, which can explain what is left. */
    for (int pass = 0; pass < 3; pass++)
        VEC_EACH_POINTER(suspect, the_case->suspects) {
            bool is_cause =
                suspect->weight >= WEIGHT_CAUSE && suspect->finding->severity > SEVERITY_NOTE;
            int its_pass = suspect->excuses ? 1 : 2;
            if (pass == (is_cause ? 0 : its_pass) && !place(&faults, suspect))
                open_fault(&faults, suspect);
        }
    struct conclusions conclusions = {0};
    VEC_EACH(fault, faults)
        VEC_PUSH(conclusions.findings, finish(fault));
    return conclusions;
}
