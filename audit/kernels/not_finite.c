/* Looks for NaN and infinity in what each launch has changed. The bytes are read as every type of
 * float; cuwhy is sent a sample around each hit, and decides whether they really are that type. */
#include "kernels.h"

enum { SAMPLE = 4096, SMALLEST_PIECE = 16 << 10, MOST_WRITES = 16384, MOST_BUFFERS = 256 };

/* Where buffers end is known only from what was written to them. */
static struct write {
    word start, size;
} writes[MOST_WRITES];
static uint64_t write_count_so_far;
static enum scanning scanning;

/* Part of an allocation, from a pointer of the kernel's up to the next one. */
struct buffer {
    int pointer;
    word start, size, copy;
    word changed_from, changed_to; /* as offsets; both 0 if it is as it was */
};

struct scan {
    word first[FLOAT_TYPE_COUNT][SPECIAL_COUNT]; /* offsets; UINTPTR_MAX for none */
    word end;
};

static struct buffer buffers[MOST_BUFFERS];
static struct scan outputs[MOST_BUFFERS];
static size_t buffer_count;

void not_finite_note_copy(word start, size_t size)
{
    uint64_t at = __atomic_fetch_add(&write_count_so_far, 1, __ATOMIC_RELAXED);
    writes[at % MOST_WRITES] = (struct write){start, size};
}

/* How much of the latest write lies at and after the address, or 0. */
static word written_after(word address, uint64_t before)
{
    for (uint64_t i = 1; i <= smaller(before, MOST_WRITES); i++) {
        const struct write *write = &writes[(before - i) % MOST_WRITES];
        if (address - write->start < write->size)
            return write->start + write->size - address;
    }
    return 0;
}

bool not_finite_is_due(const struct launch *launch)
{
    if (scanning == SCAN_PAUSED && launch->kernel->flags & KERNEL_ENDS_PAUSE)
        scanning = SCAN_ON;
    if (scanning == SCAN_ON && launch->kernel->flags & KERNEL_PAUSES)
        scanning = SCAN_PAUSED;
    launch->kernel->flags &= ~(uint32_t)KERNEL_PAUSES;
    return scanning == SCAN_ON;
}

static void extend(int pointer, const struct chunk *chunk, word from, word to, bool is_new)
{
    if (is_new && buffer_count == MOST_BUFFERS)
        return;
    if (is_new)
        buffers[buffer_count++] =
            (struct buffer){pointer, from, 0, chunk->copy + (from - chunk->address)};
    struct buffer *buffer = &buffers[buffer_count - 1];
    if (buffer->start + buffer->size != from)
        return;
    if (chunk->is_changed && !buffer->changed_to)
        buffer->changed_from = buffer->size;
    buffer->size += to - from;
    if (chunk->is_changed)
        buffer->changed_to = buffer->size;
}

static void find_buffers(const struct saved *saved)
{
    buffer_count = 0;
    for (size_t i = 0; i < saved->copied_count; i++) {
        const struct chunk *chunk = &saved->chunks[i];
        bool is_new =
            !i || chunk->starts_region || chunk[-1].address + chunk[-1].size != chunk->address;
        /* A buffer that nothing points to and that has not changed is of no interest. */
        if (is_new && buffer_count && buffers[buffer_count - 1].pointer < 0 &&
            !buffers[buffer_count - 1].changed_to)
            buffer_count--;
        int pointer = -1;
        word from = chunk->address;
        for (size_t at = 0; at < saved->pointer_count; at++) {
            word address = saved->pointers[at].address;
            if (address - chunk->address >= chunk->size)
                continue;
            if (address > from)
                extend(pointer, chunk, from, address, is_new);
            pointer = (int)at;
            from = address;
            is_new = true;
        }
        extend(pointer, chunk, from, chunk->address + chunk->size, is_new);
    }
}

/* With `before`, only what differs from it counts. The offsets given are from `start`. */
static int scan_range(const struct saved *saved, word start, word before, word from, word to,
                      struct scan *scan)
{
    struct pinned *pinned = saved->workspace->pinned;
    word step = SMALLEST_PIECE;
    while ((to - from) / step >= MOST_SCANNED_PIECES)
        step *= 2;
    size_t count = 0;
    for (word at = from; at < to; at += step)
        pinned->pieces[count++] =
            (struct piece){start + at, smaller(step, to - at), (before + at) * (before != 0)};
    int status = workspace_run(saved->workspace, KERNEL_SCAN, count, saved->stream);
    scan->end = 0;
    for (size_t type = 0; type < FLOAT_TYPE_COUNT; type++) {
        for (size_t special = 0; special < SPECIAL_COUNT; special++) {
            scan->first[type][special] = UINTPTR_MAX;
            for (size_t i = count; i-- && !status;)
                if (pinned->hits[i][type].first[special] != UINT32_MAX)
                    scan->first[type][special] =
                        from + i * step + pinned->hits[i][type].first[special];
        }
    }
    for (size_t i = 0; i < count && !status; i++)
        if (pinned->hits[i][FLOAT_HALF].end)
            scan->end = from + i * step + pinned->hits[i][FLOAT_HALF].end;
    return status;
}

/* For each type and each special value in it, what lies around the first. */
static void send_hits(const struct saved *saved, long socket, const struct buffer *buffer,
                      const struct scan *scan, enum sent_kind kind)
{
    for (unsigned type = 0; type < FLOAT_TYPE_COUNT; type++) {
        for (unsigned special = 0; special < SPECIAL_COUNT; special++) {
            word first = scan->first[type][special];
            if (first == UINTPTR_MAX)
                continue;
            word from = (first - smaller(first, SAMPLE / 2)) & ~(word)7;
            word end = smaller((scan->end + 7) & ~(word)7, buffer->size);
            struct part part = {PART_BEFORE, buffer->pointer,      type,
                                special,     buffer->start + from, smaller(SAMPLE, end - from)};
            part.is_marked = outputs[buffer - buffers].end != 0;
            if (kind == PART_INPUT)
                part.kind = PART_INPUT;
            saved_ask_memory(saved, socket, part, buffer->copy + from);
            part.kind = PART_OUTPUT;
            if (kind == PART_OUTPUT)
                saved_ask_memory(saved, socket, part, buffer->start + from);
        }
    }
}

static bool has_hits(const struct scan *scan)
{
    for (size_t type = 0; type < FLOAT_TYPE_COUNT; type++)
        for (size_t special = 0; special < SPECIAL_COUNT; special++)
            if (scan->first[type][special] != UINTPTR_MAX)
                return true;
    return false;
}

static long ask_with_outputs(const struct launch *launch, const struct saved *saved,
                             enum question_kind kind)
{
    struct question question = launch_question(launch, kind);
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i].pointer >= 0 && !outputs[i].end)
            question.flags = OUTPUTS_HAVE_INPUTS;
    long socket = ask_begin(question);
    saved_ask_arguments(saved, socket);
    for (size_t i = 0; i < buffer_count; i++)
        send_hits(saved, socket, &buffers[i], &outputs[i], PART_OUTPUT);
    return socket;
}

/* An input that was never seen being written is taken to be as long as the longest output. */
static void send_inputs(const struct saved *saved, long socket, uint64_t earlier_writes)
{
    word longest = 0;
    for (size_t i = 0; i < buffer_count; i++)
        if (outputs[i].end > longest)
            longest = outputs[i].end;
    for (size_t i = 0; i < buffer_count; i++) {
        const struct buffer *buffer = &buffers[i];
        word size = written_after(buffer->start, earlier_writes);
        struct scan scan;
        if (regions_is_managed(buffer->start))
            size = buffer->size; /* the host writes it unseen */
        if (!size)
            size = longest;
        if (buffer->pointer >= 0 &&
            !scan_range(saved, buffer->copy, 0, 0, smaller(size, buffer->size), &scan))
            send_hits(saved, socket, buffer, &scan, PART_INPUT);
    }
}

enum check_outcome not_finite_check(struct launch *launch)
{
    struct saved *saved;
    enum check_outcome outcome = saved_take(launch, false, &saved);
    if (!outcome)
        outcome = launch_finish(launch);
    if (!outcome)
        outcome = launch_outcome(launch, saved_compare(saved));
    if (outcome)
        return outcome;
    find_buffers(saved);
    uint64_t earlier_writes = write_count_so_far;
    bool has_any = false;
    for (size_t i = 0; i < buffer_count && !outcome; i++) {
        const struct buffer *buffer = &buffers[i];
        outcome = launch_outcome(launch,
                                 scan_range(saved, buffer->start, buffer->copy,
                                            buffer->changed_from, buffer->changed_to, &outputs[i]));
        has_any |= has_hits(&outputs[i]);
        if (outputs[i].end)
            not_finite_note_copy(buffer->start, outputs[i].end);
    }
    struct answer answer;
    if (outcome || !has_any ||
        !ask_end(ask_with_outputs(launch, saved, ASK_OUTPUTS), &answer, NULL) || !answer.number)
        return outcome;
    long socket = ask_with_outputs(launch, saved, ASK_NOT_FINITE);
    send_inputs(saved, socket, earlier_writes);
    if (ask_end(socket, &answer, NULL))
        scanning = (enum scanning)answer.number;
    return outcome;
}
