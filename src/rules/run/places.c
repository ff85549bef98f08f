#include "rules/run/places.h"

#include "base/path.h"
#include "base/pattern.h"
#include "facts/log_patterns.h"
#include "facts/table.h"

/* A rank that has begun a call this recently is making progress. */
enum { STILL_MS = 400, MOST_FRAMES = 6, MOST_GROUPS = 6, MOST_THREADS = 3 };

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
        if (!waiting_in(frame))
            continue;
        const char *call = str_or(row_text(table_match("waits", "pattern", frame), "call"),
                                  pattern_capture("^(?:P(?=MPI_))?(\\S+)", frame));
        return (struct place){waiting_in(frame), str_or(call, frame),
                              str_list_after(stack->frames, i), stack->site};
    }
    return (struct place){.frames = stack->frames, .site = stack->site};
}

static bool works_for(const struct stack *worker, const struct stack *main_stack)
{
    VEC_EACH_POINTER(frame, main_stack->frames) {
        const struct row *row = table_match("handing-frames", "pattern", frame);
        if (row && pattern_matches(row_text(row, "worker"), str_join(worker->frames, "\n")))
            return true;
    }
    return false;
}

/* Frameworks keep helper threads in waits all the time. So another thread counts only in MPI, when
 * the main thread has handed it work, or when it runs the user's code and nothing else runs. */
static struct place place_of_threads(const struct traced_process *process)
{
    if (!process->stacks.count)
        return (struct place){0};
    struct place first = place_of_stack(process->stacks.items);
    VEC_EACH(stack, process->stacks) {
        struct place other = place_of_stack(stack);
        if (first.waiting || !other.waiting)
            continue;
        if (works_for(stack, process->stacks.items)) {
            other.site = other.site.file ? other.site : first.site;
            return other;
        }
        if (pattern_matches("^(MPI_|mpi4py)", other.call) || (other.site.file && process->is_idle))
            return other;
    }
    return first;
}

struct place places_find(const struct traced_process *process)
{
    struct place place = place_of_threads(process);
    if (process->mpi_call && (!place.waiting || str_starts(place.call, "MPI_"))) {
        place.call = process->mpi_call;
        place.waiting = waiting_in(place.call) == WAITS_FOR_END ? WAITS_FOR_END : WAITS_FOR_RANKS;
    }
    bool is_moving = process->ending == ENDING_NONE && process->phase == MPI_STARTED &&
                     process->still_ms < STILL_MS;
    if (is_moving || process->has_moved)
        place.waiting = WAITS_NOT;
    return place;
}

/* Whether a process has joined NCCL is known only from a trace. */
static bool may_use_nccl(const struct traced_process *process)
{
    return process->has_joined || process->may_use_gpu;
}

bool places_waits_for_ranks(const struct traced_process *process)
{
    /* An NCCL collective runs on the GPU, so its rank waits there. */
    enum waiting waiting = places_find(process).waiting;
    return waiting == WAITS_FOR_RANKS || (waiting == WAITS_FOR_GPU && may_use_nccl(process));
}

bool places_is_stuck(const struct traced_process *process)
{
    if (places_find(process).waiting != WAITS_FOR_RANKS || process->is_suspended)
        return false;
    /* MPI's calls are counted. Any other wait may be one of many, or last while a GPU works. */
    return process->mpi_call || (process->is_idle && !may_use_nccl(process));
}

bool places_is_working(const struct traced_process *process)
{
    return process->ending == ENDING_NONE && process->phase < MPI_FINISHING &&
           !places_waits_for_ranks(process);
}

static const char *state_of(const struct traced_process *process, struct place place)
{
    if (process->is_suspended)
        return "suspended by a signal";
    if (place.waiting && process->ending == ENDING_NONE)
        return str_format("waiting in %s", place.call);
    if (place.waiting)
        return str_format("stopped while waiting in %s", place.call);
    if (process->ending != ENDING_NONE)
        return str_or(ending_describe(process->ending, process->code), "ended");
    if (place.call)
        return str_format("making progress, now in %s", place.call);
    if (process->has_moved)
        return "making progress";
    return process->is_idle ? "asleep" : "at work";
}

static const char *state_and_line(const struct traced_process *process, struct place place)
{
    if (!place.site.file)
        return state_of(process, place);
    return str_format("%s, at %s:%u", state_of(process, place), place.site.file, place.site.line);
}

/* 0 without one. */
static size_t own_frame_of(struct place place)
{
    const char *end =
        str_format("(%s:%u)", path_name(str_or(place.site.file, "")), place.site.line);
    for (size_t i = 0; place.site.file && i < place.frames.count; i++)
        if (str_ends(place.frames.items[i], end))
            return i;
    return 0;
}

/* The innermost frames. If the user's own is further out, half of them are those around it. */
static const char *frames_of(struct place place)
{
    str_list shown = {0};
    while (place.frames.count > 1 && log_pattern_matches("start-up-frame", *VEC_LAST(place.frames)))
        place.frames.count--;
    size_t own = own_frame_of(place);
    size_t inner = own + 1 < MOST_FRAMES ? MOST_FRAMES : MOST_FRAMES / 2;
    for (size_t i = 0; i < place.frames.count; i++) {
        if (i < inner || (i + 1 >= own && i <= own + 1))
            VEC_PUSH(shown, place.frames.items[i]);
        else if (!str_equal(*VEC_LAST(shown), "..."))
            VEC_PUSH(shown, "...");
    }
    return str_join(shown, "\n");
}

/* The thread that is shown may only wait for another, which is the one that is stuck. */
static const char *other_threads(const struct traced_process *process, struct place place)
{
    str_list lines = {0};
    VEC_EACH(stack, process->stacks)
        if (stack->site.file &&
            (stack->site.line != place.site.line || !str_equal(stack->site.file, place.site.file)))
            str_list_add_once(&lines, str_format("%s:%u", stack->site.file, stack->site.line));
    if (!lines.count || place.waiting || process->has_moved)
        return "";
    str_list_sort(lines);
    return str_format("\nother threads are at %s", str_join_some(lines, MOST_THREADS));
}

bool places_is_idle_helper(const struct traced_process *process)
{
    struct place place = places_find(process);
    VEC_EACH_POINTER(frame, place.frames)
        if (!place.site.file && table_match("helper-frames", "pattern", frame))
            return true;
    return false;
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
        struct group own = {state_and_line(process, place),
                            str_format("%s%s", frames_of(place), other_threads(process, place))};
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
        finding_add_evidence(finding, "a stack is missing or incomplete: %s", problem);
}
