#include "process/merged.h"

#include "base/pattern.h"

enum { MOST_TEXTS = 128 };

/* nvcc gives each kernel a host function of its name and line, which calls the stub. A tail call
 * takes that function off the stack, so it is known by its name within the stub's. */
static void mark_host_stubs(frame_list frames)
{
    const char *stub = NULL;
    VEC_EACH(frame, frames) {
        if (frame->owner == OWNER_STUB) {
            stub = str_or(stub, frame->function);
            continue;
        }
        const char *name = stub ? pattern_capture("\\w+$", frame->function) : NULL;
        if (name && str_contains(stub, str_format("%zu%s", strlen(name), name)))
            frame->owner = OWNER_OTHER;
        stub = NULL;
    }
}

/* Moves the frames up to the next that C called. */
static void take_python_call(frame_list *merged, frame_list python, size_t *next)
{
    while (*next < python.count) {
        VEC_PUSH(*merged, python.items[(*next)++]);
        if (VEC_LAST(*merged)->is_entry)
            return;
    }
}

/* Each call of the evaluator stands for a run of Python's frames. Where symbols or the unwinding
 * miss one, Python's frames still keep their order. */
static frame_list merge(frame_list native, frame_list python)
{
    frame_list merged = {0};
    size_t next = 0;
    const struct frame *outermost = NULL;
    VEC_EACH(frame, native)
        if (frame->owner == OWNER_INTERPRETER || frame->owner == OWNER_EVALUATOR)
            outermost = frame;
    bool has_interpreter = false;
    VEC_EACH(frame, native) {
        bool is_interpreter = frame->owner == OWNER_INTERPRETER || frame->owner == OWNER_EVALUATOR;
        /* The innermost of the interpreter's functions tells what it does, such as take_gil. */
        bool tells = frame->owner == OWNER_INTERPRETER && !has_interpreter && frame->function &&
                     !pattern_matches("(?i)call|^_?PyEval_Eval", frame->function);
        has_interpreter |= is_interpreter;
        if (frame->owner == OWNER_EVALUATOR)
            take_python_call(&merged, python, &next);
        if (frame->owner != OWNER_CUWHY && (!python.count || !is_interpreter || tells))
            VEC_PUSH(merged, *frame);
        while (frame == outermost && next < python.count)
            take_python_call(&merged, python, &next);
    }
    while (next < python.count)
        take_python_call(&merged, python, &next);
    return merged;
}

frame_list merged_frames(struct native *native, const struct python_state *python,
                         const struct held_thread *thread)
{
    frame_list frames = native_frames(native, thread->id);
    mark_host_stubs(frames);
    return merge(frames, cpython_frames(python, thread->thread_pointer));
}

const struct frame *merged_own_line(frame_list frames)
{
    VEC_EACH(frame, frames)
        if (frame->owner == OWNER_USER && frame->file)
            return frame;
    return NULL;
}

str_list merged_texts(frame_list frames)
{
    str_list texts = {0};
    const struct frame *own = merged_own_line(frames);
    VEC_EACH(frame, frames) {
        if (texts.count >= MOST_TEXTS && frame != own)
            continue;
        const char *text = frame_text(frame);
        if (frame->function || !texts.count || !str_equal(*VEC_LAST(texts), text))
            VEC_PUSH(texts, text);
    }
    return texts;
}
