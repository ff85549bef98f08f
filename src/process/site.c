#include "process/site.h"

#include "base/pattern.h"
#include "facts/table.h"
#include "process/merged.h"

struct taking {
    struct held_thread thread;
    struct python_state python;
    frame_list frames;
};

static void read_frames(void *context)
{
    struct taking *taking = context;
    struct native *native = taking->thread.is_stopped ? native_open(taking->thread.process) : NULL;
    if (!native)
        return;
    taking->python = cpython_read(native, taking->thread.process);
    taking->frames = merged_frames(native, &taking->python, &taking->thread);
}

/* The frames of a thread that has handed work to others, or else of the main thread, which is the
 * oldest. */
static frame_list waiting_frames(const struct python_state *python)
{
    frame_list frames = {0};
    VEC_EACH(thread, python->threads) {
        frames = thread->frames;
        if (table_match("handing-frames", "pattern", frame_text(frames.items)))
            break;
    }
    return frames;
}

/* The innermost frame of Python's, or else the user's innermost function. */
static const struct frame *next_best(frame_list frames)
{
    VEC_EACH(frame, frames)
        if (frame->is_python)
            return frame;
    VEC_EACH(frame, frames)
        if (frame->owner == OWNER_USER && frame->function)
            return frame;
    return NULL;
}

struct site site_take(pid_t process, pid_t thread)
{
    struct taking taking = {{process, thread}};
    hold_threads((held_list){&taking.thread, 1, 1}, read_frames, &taking);
    frame_list frames = taking.frames;
    if (!frames.count)
        return (struct site){.problem = hold_problem(&taking.thread)};
    struct site site = {.problem = taking.python.problem};
    VEC_EACH(frame, frames) /* the wait itself may be in libc */
        if (frame->owner != OWNER_CUDA && !pattern_matches("/libc[-.][^/]*$", frame->object))
            site.library = str_or(site.library, frame->object);
    frame_list waiting = waiting_frames(&taking.python);
    if (!merged_own_line(frames) &&
        waiting.items != cpython_frames(&taking.python, taking.thread.thread_pointer).items)
        VEC_EACH(frame, waiting)
            VEC_PUSH(frames, *frame);
    site.frames = merged_texts(frames);
    const struct frame *own = merged_own_line(frames);
    if (!own)
        own = next_best(frames);
    if (own) {
        site.file = own->file;
        site.line = own->line;
        site.function = own->function;
    } else if (!site.problem) {
        site.problem = "the program has neither symbols nor debug information; build it with -g";
    }
    return site;
}
