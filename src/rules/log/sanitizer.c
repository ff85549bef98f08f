#include "rules/log/sanitizer.h"

#include "base/path.h"
#include "base/pattern.h"
#include "process/frame.h"

/* The table `frame-owners` expects paths, and newer reports give only names. */
static const char *as_path(const char *text)
{
    if (!text || !*text)
        return NULL;
    return str_contains(text, "/") ? text : str_format("./%s", text);
}

/* "FUNCTION+0x90 in FILE:22", "FUNCTION in FILE:43 [0x8ed0] in OBJECT"; in older releases,
 * "0xda0 in FILE:175:FUNCTION" and "FILE:43:FUNCTION [0x8ed0] in OBJECT". */
static struct frame parse_frame(const char *text)
{
    struct frame frame = {0};
    str_list parts = pattern_groups("^(.*?) ?\\[0x\\w+\\](?:.*? in (\\S+))?", text);
    if (parts.count) {
        text = parts.items[0];
        frame.object = as_path(parts.items[1]);
    }
    /* cuda-memcheck: "OBJECT (FUNCTION + 0x3e)" */
    if ((parts = pattern_groups("^(\\.?/[^ :]+)(?: \\((.+) \\+ 0x\\w+\\))?$", text)).count) {
        frame.object = parts.items[0];
        text = parts.items[1];
    }
    text = pattern_capture("^(?:0x\\w+(?: in |$))?(?:\\[clone .*?\\] )?(.*)", text);
    if ((parts = pattern_groups("^(\\S+?):(\\d+):(.*)", text)).count) {
        frame.file = as_path(parts.items[0]);
        frame.line = (unsigned)str_number(parts.items[1]);
        text = parts.items[2];
    } else if ((parts = pattern_groups("^(.*) in (\\S+):(\\d+)$", text)).count) {
        frame.file = as_path(parts.items[1]);
        frame.line = (unsigned)str_number(parts.items[2]);
        text = parts.items[0];
    }
    text =
        pattern_capture("^(.*?)(?:[+:]0x\\w+)?$", str_replace(str_or(text, ""), "<unnamed>::", ""));
    if (text && *text)
        frame.function = frame_function(text);
    frame.owner = frame_owner(&frame);
    return frame;
}

/* `side` is "Device" or "Host". The innermost comes first. */
static void add_frames(frame_list *frames, const char *text, const char *side)
{
    str_list lines = str_words(str_replace(str_or(text, ""), "=========", "\n"), "\n");
    const char *pattern = str_format("^ *%s Frame: *(.*?) *$", side);
    VEC_EACH(line, lines) {
        const char *frame = pattern_capture(pattern, *line);
        if (frame && line < VEC_LAST(lines) && str_starts(line[1], " in "))
            frame = str_format("%s%s", frame, line[1]);
        if (frame && !str_starts(frame, "NVIDIA Internal"))
            VEC_PUSH(*frames, parse_frame(frame));
    }
}

static const char *line_of(const struct frame *frame)
{
    return frame->file ? str_format("%s:%u", path_name(frame->file), frame->line) : NULL;
}

/* Such as __syncwarp and __assertfail. */
static bool is_built_in(const struct frame *frame)
{
    return !frame->function || pattern_matches("^(__|\\$__)", frame->function);
}

static void describe_device(struct message *message)
{
    frame_list frames = {0};
    VEC_PUSH(frames, parse_frame(message_get(message, "at")));
    add_frames(&frames, message_get(message, "frames"), "Device");
    const struct frame *kernel = VEC_LAST(frames);
    const struct frame *place = frames.items;
    while (place < kernel && (is_built_in(place) || (place->owner != OWNER_USER && kernel->file)))
        place++;
    message_set(message, "kernel", str_or(kernel->function, "(unnamed)"));
    message_set(message, "device_line", line_of(place));
    if (!str_equal(place->function, kernel->function))
        message_set(message, "device_function",
                    str_format("%s, which %s calls", frame_text(place), frame_text(kernel)));
    /* The report of an assert stops at the runtime's handler, and the program's own line has more.
     */
    if (str_equal(kernel->function, "__assertfail")) {
        const char *function = message_get(message, "assert_function");
        const char *line = message_get(message, "assert_place");
        message_set(message, "kernel", function ? parse_frame(function).function : NULL);
        message_set(message, "device_line", line ? path_name(line) : NULL);
    }
}

/* The user's own frames; else the first that is not CUDA's. A kernel's stub has the kernel's name.
 */
static void describe_host(struct message *message)
{
    frame_list frames = {0};
    str_list own = {0};
    const char *other = NULL;
    add_frames(&frames, message_get(message, "frames"), "Host");
    VEC_EACH(frame, frames) {
        if (str_equal(frame->function, message_get(message, "kernel")) ||
            (!frame->function && !frame->file))
            continue;
        if (frame->owner == OWNER_USER)
            VEC_PUSH(own, frame_text(frame));
        else if (!other && frame->owner == OWNER_OTHER && !str_starts(frame->function, "cuda"))
            other = frame_text(frame);
    }
    message_set(message, "host_frame", own.count ? own.items[0] : other);
    message_set(message, "next_host_frame", own.count > 1 ? own.items[1] : NULL);
}

static void describe_access(struct message *message, const char *name, const char *access,
                            const char *at)
{
    if (!message_get(message, at))
        return;
    struct frame frame = parse_frame(message_get(message, at));
    message_set(message, name,
                str_format("a %s in %s", str_lower(str_or(message_get(message, access), "use")),
                           frame_text(&frame)));
}

static void apply_report(struct analysis *analysis, struct message *message)
{
    if (message_get(message, "at"))
        describe_device(message);
    describe_host(message);
    describe_access(message, "first_access", "access", "at");
    describe_access(message, "second_access", "other_access", "other_at");
    message_set_flag(message, "is_misaligned",
                     str_starts(message_get(message, "problem"), "misaligned"));
    struct candidate *candidate = analysis_add(analysis, message, "sanitizer-race");
    const char *place = str_or(message_get(message, "kernel"), message_get(message, "host_frame"));
    candidate->group = KEY(row_text(candidate->record, "name"), place);
    candidate->finding->key = candidate->group;
    if (message_get(message, "is_doubtful") ||
        str_starts(message_get(message, "what"), "Potential"))
        candidate->finding->severity = SEVERITY_WARNING;
}

void log_sanitizer(struct analysis *analysis)
{
    bool has_fault = false;
    VEC_EACH_POINTER(candidate, analysis->candidates)
        has_fault |= str_equal(candidate->finding->id, "kernel-fault");
    VEC_EACH_POINTER(candidate, analysis->candidates)
        if (has_fault && str_equal(candidate->group, "kernel"))
            candidate->weight = WEIGHT_CONSEQUENCE;
}

const struct log_rule log_sanitizer_rules[] = {
    {"sanitizer", apply_report, NULL,
     "kernel device_line device_function host_frame next_host_frame first_access second_access "
     "is_misaligned"},
    {0},
};
