#include "fix/search.h"

#include "base/clock.h"
#include "base/progress.h"
#include "fix/burden.h"
#include "fix/moves.h"

enum {
    TROUBLE_WEIGHT = 6,
    /* Once all is mended, this many attempts may still find a smaller change. */
    POLISHING_ATTEMPTS = 24,
    MOST_TASKS = 40000,
};

/* A move to attempt, or an attempt to go on from. */
struct task {
    struct move move;
    const struct attempt *from;
    bool is_branching;
    int burden, rank;
};

struct search {
    struct workshop *workshop;
    VEC(struct task) tasks;
    struct map queued, reached;
    struct search_result result;
    size_t attempts_until_done; /* 0 while something is not mended */
};

static void queue(struct search *search, const struct attempt *from, move_list moves,
                  bool is_urgent)
{
    VEC_EACH(move, moves) {
        const char *key = change_key(&move->change, &search->workshop->start);
        if (!*key || map_has(&search->queued, key) || search->queued.count >= MOST_TASKS)
            continue;
        map_put(&search->queued, key, NULL);
        int burden = burden_of(search->workshop, &move->change);
        VEC_PUSH(search->tasks, (struct task){*move, from, false, burden,
                                              TROUBLE_WEIGHT * from->trouble + move->doubt +
                                                  (is_urgent ? from->burden : burden)});
    }
}

static bool take_next(struct search *search, struct task *next)
{
    struct task *first = NULL;
    VEC_EACH(task, search->tasks)
        if (task->from &&
            (!search->attempts_until_done || task->burden < search->result.best->burden) &&
            (!first || task->rank < first->rank))
            first = task;
    if (!first)
        return false;
    *next = *first;
    first->from = NULL;
    return true;
}

/* Two changes that load the same files have the same ways on. */
static bool is_new_ground(struct search *search, const struct attempt *attempt)
{
    str_list parts = {0};
    VEC_EACH_POINTER(object, attempt->newcomers)
        VEC_PUSH(parts, str_format("%d %s", object->via == VIA_PRELOAD, object->path));
    VEC_EACH_POINTER(alarm, attempt->alarms)
        VEC_PUSH(parts, alarm->title);
    str_list_sort(parts);
    const char *key = str_join(parts, "\n");
    const struct attempt *earlier = map_get(&search->reached, key);
    if (earlier && earlier->burden <= attempt->burden)
        return false;
    map_put(&search->reached, key, (void *)attempt);
    return true;
}

static void go_on_from(struct search *search, const struct attempt *attempt)
{
    if (!attempt->alarms.count || !is_new_ground(search, attempt))
        return;
    queue(search, attempt, moves_advised(attempt), true);
    VEC_PUSH(search->tasks, (struct task){.from = attempt,
                                          true,
                                          attempt->burden + BURDEN_MOVE,
                                          TROUBLE_WEIGHT * attempt->trouble + attempt->burden + 1});
}

static void try_move(struct search *search, const struct task *task)
{
    struct search_result *result = &search->result;
    struct attempt *attempt = attempt_make(search->workshop, &task->move.change);
    if (!attempt)
        return;
    attempt->advice = task->from == search->workshop->origin ? task->move.advice : NULL;
    VEC_PUSH(result->attempts, attempt);
    const struct attempt *best = result->best;
    if (attempt_is_sound(attempt) &&
        (!best || attempt->trouble < best->trouble ||
         (attempt->trouble == best->trouble && attempt->burden < best->burden))) {
        result->best = attempt;
        if (!attempt->trouble && !search->attempts_until_done)
            search->attempts_until_done = result->attempts.count + POLISHING_ATTEMPTS;
        queue(search, attempt, moves_back(search->workshop, attempt), false);
    }
    go_on_from(search, attempt);
}

struct search_result search_run(struct workshop *workshop, struct limits limits)
{
    struct search search = {workshop};
    long started = clock_ms();
    go_on_from(&search, workshop->origin);
    for (struct task task; take_next(&search, &task);) {
        size_t count = search.result.attempts.count;
        if (search.attempts_until_done && count >= search.attempts_until_done)
            break;
        if (count && (count >= limits.attempts || workshop->work >= limits.work ||
                      clock_ms() - started >= limits.milliseconds)) {
            search.result.was_cut = true;
            break;
        }
        progress_show(-1, "looking for a fix: %zu tried", count);
        if (task.is_branching)
            queue(&search, task.from, moves_to_spares(workshop, task.from), false);
        else
            try_move(&search, &task);
    }
    progress_clear();
    return search.result;
}
