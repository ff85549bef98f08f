/* Which rank failed first, and which only waited for it. */
#include "base/pattern.h"
#include "rules/log/case.h"

static int rank_of(const struct log *log, const struct clue *clue)
{
    const char *rank =
        str_or(values_get(clue->values, "rank"), pattern_capture("\\[Rank (\\d+)\\]", clue->text));
    const char *pid = values_get(clue->values, "pid");
    VEC_EACH_POINTER(other, log->clues)
        if (!rank && clue_has_rule(other, "rank-of-pid") &&
            str_equal(values_get(other->values, "pid"), pid))
            rank = values_get(other->values, "rank");
    return rank ? str_number(rank) : clue->rank;
}

static bool only_waited(const struct log *log, const struct clue *clue)
{
    VEC_EACH_POINTER(other, log->clues)
        if (other->line == clue->line && clue_has_rule(other, "rank-waiting"))
            return true;
    return false;
}

/* A suspect that stopped the program, whether by the stack's fault or its own. */
static const struct suspect *fatal_suspect(const struct log_case *the_case, const struct clue *clue)
{
    VEC_EACH_POINTER(suspect, the_case->suspects)
        if (suspect->clue == clue &&
            (suspect->excuses || suspect->finding->severity == SEVERITY_ERROR))
            return suspect;
    return NULL;
}

static const struct clue *first_failure(const struct log_case *the_case)
{
    VEC_EACH_POINTER(clue, the_case->log->clues) {
        bool is_ranks_own = clue_has_rule(clue, "own-exception") || fatal_suspect(the_case, clue);
        if ((clue_has_rule(clue, "rank-failure") ||
             (is_ranks_own && rank_of(the_case->log, clue) != NO_RANK)) &&
            !only_waited(the_case->log, clue))
            return clue;
    }
    return NULL;
}

struct waiters {
    const struct clue *first;
    str_list names;
};

/* Without a failure to wait for, only those that gave up count. */
static struct waiters find_waiters(const struct log *log, const struct clue *failure)
{
    struct waiters waiters = {0};
    int failed = failure ? rank_of(log, failure) : NO_RANK;
    VEC_EACH_POINTER(clue, log->clues) {
        int rank = clue_has_rule(clue, "rank-waiting") ? rank_of(log, clue) : NO_RANK;
        bool counts = values_get(clue->values, "gave_up") ||
                      (failure && rank != NO_RANK && clue->last_line > failure->line);
        if (!clue_has_rule(clue, "rank-waiting") || !counts || (rank == failed && rank != NO_RANK))
            continue;
        waiters.first = waiters.first ? waiters.first : clue;
        if (rank != NO_RANK)
            str_list_add_once(&waiters.names, str_format("rank %d", rank));
    }
    return waiters;
}

static bool has_own_exception(const struct log *log)
{
    VEC_EACH_POINTER(clue, log->clues)
        if (clue_has_rule(clue, "own-exception"))
            return true;
    return false;
}

void log_ranks(struct log_case *the_case)
{
    const struct log *log = the_case->log;
    const struct clue *failure = first_failure(the_case);
    struct waiters waiters = find_waiters(log, failure);
    if (!failure && !waiters.first)
        return;
    struct lead lead = lead_from(the_case, failure ? failure : waiters.first);
    lead_set(&lead, "waiters", waiters.names.count ? str_join_some(waiters.names, 4) : NULL);
    if (!failure) {
        suspect_add(the_case, &lead, "rank-absent");
        return;
    }
    int rank = rank_of(log, failure);
    const struct suspect *cause = fatal_suspect(the_case, failure);
    if (cause && !cause->excuses) {
        finding_add_evidence(cause->finding, "rank %d failed first%s", rank,
                             waiters.first ? "; the other ranks' errors follow from that" : "");
        return;
    }
    /* Alone, a rank's own error is the program's business; only its death by a signal is news. */
    if (!waiters.first && (!clue_has_rule(failure, "rank-failure") ||
                           lead_get(&lead, "is_own_report") || has_own_exception(log)))
        return;
    lead_set(&lead, "rank", rank == NO_RANK ? NULL : str_format("%d", rank));
    if (cause)
        lead_set(&lead, "error", pattern_capture("^[^;]+", cause->finding->title));
    lead_flag(&lead, "was_killed",
              pattern_matches("(?i)signal:? 9\\b|-9\\b|kill", lead_get(&lead, "error")));
    struct suspect *suspect = suspect_add(the_case, &lead, "rank-failed");
    if (waiters.first)
        finding_add_evidence(suspect->finding, "line %lu: %s", waiters.first->line,
                             waiters.first->text);
    suspect->weight =
        waiters.first && lead_get(&lead, "rank") && !clue_has_rule(failure, "rank-failure")
            ? WEIGHT_CAUSE
            : WEIGHT_SYMPTOM;
}
