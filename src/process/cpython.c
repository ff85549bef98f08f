#include "process/cpython.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "fs/fs.h"
#include "process/cpython_layout.h"
#include "process/cpython_lines.h"
#include "process/peek.h"

/* The lists are the other process's, and may run in circles. */
enum { MOST_FRAMES = 2048, MOST_STEPS = 50000 };
enum { LONGEST_TEXT = 4096, LARGEST_LINE_TABLE = 4 << 20 };

struct reader {
    struct layout at;
    struct python_state *state;
    unsigned steps;
    bool met_nonsense;
};

static uint64_t word(const struct layout *at, uint64_t address)
{
    return peek_number(at->pid, address, 8);
}

static int32_t small_number(const struct layout *at, uint64_t address)
{
    return (int32_t)peek_number(at->pid, address, 4);
}

static void append_character(str_builder *text, uint32_t character)
{
    char bytes[4];
    size_t length = 1;
    if (character >= 0xdc80 && character <= 0xdcff) { /* a file name's byte that is not UTF-8 */
        bytes[0] = (char)character;
    } else if (character < 0x10000) {
        length = bytes_put_utf8(bytes, character);
    } else {
        bytes[0] = (char)(0xf0 | (character >> 18 & 7));
        for (; length < 4; length++)
            bytes[length] = (char)(0x80 | (character >> (18 - 6 * length) & 63));
    }
    str_append(text, bytes, length);
}

static const char *read_text(const struct layout *at, uint64_t object)
{
    uint64_t state = peek_number(at->pid, object + at->text_state, 4);
    uint64_t length = word(at, object + at->text_length);
    size_t width = state >> at->text_kind_bit & 7;
    uint64_t data = object + at->text_data;
    if (!(state >> at->text_ascii_bit & 1))
        data += at->text_wide_extra;
    if (!(state >> at->text_compact_bit & 1) || !width || width > 4 || length > LONGEST_TEXT)
        return NULL;
    char buffer[4 * LONGEST_TEXT];
    struct bytes characters = peek_bytes(at->pid, data, buffer, length * width);
    str_builder text = {0};
    for (size_t i = 0; i < characters.size; i += width)
        append_character(&text, (uint32_t)bytes_number(characters, i, width));
    return text.count ? str_finish(&text) : NULL;
}

/* In bytes from the start of the bytecode. */
static int64_t offset_in_code(const struct layout *at, uint64_t frame, uint64_t code)
{
    if (!at->code_start) /* 3.9 counts bytes, and 3.10 instructions */
        return (int64_t)small_number(at, frame + at->frame_position) * (at->minor == 9 ? 1 : 2);
    uint64_t start = code + at->code_start;
    /* In a free-threaded build, each thread may run its own copy. */
    int32_t copy = at->frame_copy ? small_number(at, frame + at->frame_copy) : 0;
    if (copy > 0)
        start = word(at, word(at, code + at->code_copies) + at->copies_first + 8 * (uint64_t)copy);
    return (int64_t)(word(at, frame + at->frame_position) - start);
}

static unsigned read_line(const struct layout *at, uint64_t frame, uint64_t code)
{
    uint64_t table = word(at, code + at->code_lines);
    size_t size = min_size(word(at, table + at->bytes_size), LARGEST_LINE_TABLE);
    void *buffer = heap_alloc(size);
    unsigned line =
        cpython_line(at->minor, peek_bytes(at->pid, table + at->bytes_data, buffer, size),
                     small_number(at, code + at->code_first_line), offset_in_code(at, frame, code));
    free(buffer);
    return line;
}

static const char *whole_path(pid_t pid, const char *file)
{
    if (file[0] == '/' || file[0] == '<')
        return file;
    /* Cython and frozen programs give names that are not below the working folder. */
    const char *folder = fs_link_target(fs_host(), str_format("/proc/%d/cwd", pid));
    if (!folder || !fs_exists(fs_host(), path_join(folder, file)))
        return file;
    return path_tidy(path_join(folder, file));
}

/* False if that is no frame. */
static bool add_frame(const struct layout *at, uint64_t address, frame_list *frames)
{
    if (at->frame_owner && peek_number(at->pid, address + at->frame_owner, 1) >= at->entry_owner) {
        if (frames->count)
            VEC_LAST(*frames)->is_entry = true;
        return true;
    }
    uint64_t code = word(at, address + at->frame_code) & ~(uint64_t)7; /* without its tag */
    if (word(at, code + at->object_type) != at->code_type)
        return false;
    const char *file = read_text(at, word(at, code + at->code_file));
    struct frame frame = {read_text(at, word(at, code + at->code_name)),
                          .file = whole_path(at->pid, str_or(file, "<unknown>")),
                          .line = read_line(at, address, code), .is_python = true,
                          .is_entry = !at->frame_owner};
    if (at->frame_is_entry)
        frame.is_entry = peek_number(at->pid, address + at->frame_is_entry, 1);
    frame.owner = frame_owner(&frame);
    /* Code without any line is the interpreter's own, such as that which follows __init__. */
    if (frame.line || small_number(at, code + at->code_first_line))
        VEC_PUSH(*frames, frame);
    return frame.function && (frame.line || !at->is_guess || str_equal(file, frame.function));
}

static void read_thread(struct reader *reader, uint64_t address)
{
    const struct layout *at = &reader->at;
    struct python_thread thread = {word(at, address + at->thread_id)};
    uint64_t frame = word(at, address + at->thread_frame);
    if (at->minor == 11 || at->minor == 12)
        frame = word(at, frame + at->cframe_frame);
    for (; frame && thread.frames.count < MOST_FRAMES && ++reader->steps < MOST_STEPS;
         frame = word(at, frame + at->frame_previous))
        if (!add_frame(at, frame, &thread.frames)) {
            reader->met_nonsense = true;
            break;
        }
    if (thread.frames.count)
        VEC_PUSH(reader->state->threads, thread);
}

static void read_interpreters(struct reader *reader)
{
    const struct layout *at = &reader->at;
    uint64_t interpreter = word(at, at->runtime + at->runtime_first);
    while (interpreter && ++reader->steps < MOST_STEPS) {
        uint64_t thread = word(at, interpreter + at->interpreter_threads);
        while (thread && ++reader->steps < MOST_STEPS) {
            read_thread(reader, thread);
            thread = word(at, thread + at->thread_next);
        }
        interpreter = word(at, interpreter + at->interpreter_next);
    }
}

static const char *read_object(struct native *native, pid_t pid, const char *object,
                               struct python_state *state)
{
    struct reader reader = {.state = state};
    struct error error = {0};
    if (!cpython_layout_find(native, pid, object, &reader.at, &error))
        return error.message;
    read_interpreters(&reader);
    if (reader.at.is_guess && (reader.met_nonsense || !state->threads.count)) {
        state->threads.count = 0;
        return str_format("Python 3.%u is newer than this cuwhy", reader.at.minor);
    }
    if (reader.met_nonsense && !state->threads.count)
        return str_format("this build of Python 3.%u keeps them in another form", reader.at.minor);
    return NULL;
}

struct python_state cpython_read(struct native *native, pid_t pid)
{
    struct python_state state = {0};
    const char *problem = NULL;
    str_list objects = native_objects(native);
    /* An extension may bring an idle libpython into a program that has its own. */
    for (size_t i = 0; i < objects.count && !state.threads.count; i++)
        if (i == 0 || pattern_matches("/lib(python|pypy)[^/]*$", objects.items[i]))
            problem = str_or(read_object(native, pid, objects.items[i], &state), problem);
    if (problem && !state.threads.count)
        state.problem = str_format("Python's frames cannot be read: %s", problem);
    return state;
}

/* A pthread_t is the thread register itself on x86-64, and lies just below it on aarch64. Unlike
 * the ids that Python notes, it survives a fork and means the same in any namespace. */
frame_list cpython_frames(const struct python_state *state, uint64_t thread_pointer)
{
    enum { LARGEST_PTHREAD = 4096 };
    VEC_EACH(thread, state->threads)
        if (thread_pointer - thread->id < LARGEST_PTHREAD)
            return thread->frames;
    return (frame_list){0};
}
