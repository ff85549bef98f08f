#include "rules/run/places.h"

#include "base/pattern.h"
#include "facts/log_patterns.h"
#include "facts/table.h"

/* A rank that has begun a call this recently is making progress. */
enum { STILL_MS = 400, MOST_FRAMES = 6, MOST_GROUPS = 6 };

static enum waiting waiting_in(const char *function)
{
    const struct row *row = table_match("waits", "pattern", function);
    if (!row)
        return WAITS_NOT;
    if (row_is(row, "for", "ranks"))
        return WAITS_FOR_RANKS;
    if (row_is(row, "for", "gpu"))
        return WAITS_FOR_GPU;
    return WAITS_FOR_END;
}

static struct place place_of_stack(const struct stack *stack)
{
    for (size_t i = stack->frames.count; i-- > 0;) {
        const char *frame = stack->frames.items[i];
        if (waiting_in(frame))
            return (struct place){waiting_in(frame),
                                  str_or(pattern_capture("^(?:P(?=MPI_))?(\\S+)", frame), frame),
                                  str_list_after(stack->frames, i)};
    }
    return (struct place){.frames = stack->frames};
}

struct place places_find(const struct traced_process *process)
{
    struct place place = {0};
    if (process->stacks.count)
        place = place_of_stack(process->stacks.items);
    /* Frameworks keep helper threads in such calls all the time, so only MPI's count there. */
    VEC_EACH(stack, process->stacks)
        if (!place.waiting && str_starts(place_of_stack(stack).call, "MPI_"))
            place = place_of_stack(stack);
    if (process->mpi_call && (!place.waiting || str_starts(place.call, "MPI_"))) {
        place.call = process->mpi_call;
        place.waiting = waiting_in(place.call) == WAITS_FOR_END ? WAITS_FOR_END : WAITS_FOR_RANKS;
    }
    bool is_moving = process->ending == ENDING_NONE && process->phase == MPI_STARTED &&
                     process->still_ms < STILL_MS;
    if (is_moving)
        place.waiting = WAITS_NOT;
    return place;
}

bool places_waits_for_ranks(const struct traced_process *process)
{
    /* An NCCL collective runs on the GPU, so its rank waits there. */
    enum waiting waiting = places_find(process).waiting;
    return waiting == WAITS_FOR_RANKS || (waiting == WAITS_FOR_GPU && process->has_joined);
}

bool places_is_working(const struct traced_process *process)
{
    return process->ending == ENDING_NONE && process->phase < MPI_FINISHING &&
           !places_waits_for_ranks(process);
}

static const char *state_of(const struct traced_process *process, struct place place)
{
    if (place.waiting && process->ending == ENDING_NONE)
        return str_format("waiting in %s", place.call);
    if (place.waiting)
        return str_format("stopped while waiting in %s", place.call);
    if (process->ending != ENDING_NONE)
        return str_or(ending_describe(process->ending, process->code), "ended");
    if (place.call)
        return str_format("making progress, now in %s", place.call);
    return process->is_idle ? "asleep" : "at work";
}

static const char *frames_of(struct place place)
{
    str_list shown = {0};
    while (place.frames.count > 1 && log_pattern_matches("start-up-frame", *VEC_LAST(place.frames)))
        place.frames.count--;
    VEC_EACH_POINTER(frame, place.frames)
        if (shown.count < MOST_FRAMES)
            VEC_PUSH(shown, frame);
    if (place.frames.count > MOST_FRAMES)
        VEC_PUSH(shown, "...");
    return str_join(shown, "\n");
}

void places_describe(struct finding *finding, traced_list processes)
{
    struct group {
        const char *state, *frames;
        traced_list members;
    };
    VEC(struct group) groups = {0};
    const char *problem = NULL;
    VEC_EACH_POINTER(process, processes) {
        struct place place = places_find(process);
        struct group own = {state_of(process, place), frames_of(place)};
        struct group *group = NULL;
        VEC_EACH(known, groups)
            if (str_equal(known->state, own.state) && str_equal(known->frames, own.frames))
                group = known;
        if (!group) {
            VEC_PUSH(groups, own);
            group = VEC_LAST(groups);
        }
        VEC_PUSH(group->members, process);
        problem = str_or(problem, process->stack_problem);
    }
    /* Small groups first: the process that differs is the likeliest cause. */
    size_t shown = 0;
    for (size_t size = 1; size <= processes.count && shown < MOST_GROUPS; size++)
        VEC_EACH(group, groups) {
            if (group->members.count != size || shown == MOST_GROUPS)
                continue;
            shown++;
            finding_add_evidence(finding, "%s: %s", traced_labels(group->members), group->state);
            str_list frames = str_words(group->frames, "\n");
            VEC_EACH_POINTER(frame, frames)
                finding_add_evidence(finding, "    %s", frame);
        }
    if (groups.count > shown)
        finding_add_evidence(finding, "and %zu more groups; --format json has every stack",
                             groups.count - shown);
    if (problem)
        finding_add_evidence(finding, "a stack is missing: %s", problem);
}
