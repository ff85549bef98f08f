/* Measures how two results of one launch differ. */
#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "collect/kernels/incidents.h"

enum { WORD = 8, MOST_INCIDENTS = 64 };

/* The aligned words that differ, of the buffer after one pointer. */
struct words {
    ptrdiff_t pointer;
    unsigned char *first, *other;
    size_t size, room;
};

/* The nearest at or below the address, or -1. */
static ptrdiff_t pointer_before(const struct asked *asked, const struct pointer *pointers,
                                uint64_t address)
{
    ptrdiff_t at = (ptrdiff_t)asked_pointer_count(asked);
    while (at-- && pointers[at].address > address)
        continue;
    return at;
}

static void add_word(struct words *words, struct bytes first, struct bytes other, size_t at)
{
    if (words->size == words->room) {
        words->room = 2 * words->room + 1024;
        words->first = heap_resize(words->first, words->room);
        words->other = heap_resize(words->other, words->room);
    }
    for (size_t i = 0; i < WORD; i++, words->size++) {
        words->first[words->size] = bytes_u8(first, at + i);
        words->other[words->size] = bytes_u8(other, at + i);
    }
}

/* Gives the buffer that differs most, and the size of all that was sent. */
static struct words sort_into_buffers(const struct asked *asked, uint64_t *sent)
{
    size_t count = asked_pointer_count(asked) + 1;
    struct words *all = arena_array(count, sizeof *all);
    struct pointer *pointers = arena_array(count, sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        pointers[i] = asked_pointer(asked, i);
    ASKED_EACH(part, asked)
    {
        if (part->head.kind != PART_OTHER || part == asked->parts ||
            part[-1].bytes.size != part->bytes.size)
            continue;
        *sent += part->bytes.size;
        for (size_t at = 0; at < part->bytes.size; at += WORD) {
            size_t size = min_size(WORD, part->bytes.size - at);
            if (memcmp(part[-1].bytes.data + at, part->bytes.data + at, size) != 0)
                add_word(
                    &all[pointer_before(asked, pointers, part->head.address + at + size - 1) + 1],
                    part[-1].bytes, part->bytes, at);
        }
    }
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = all[i].size > all[most].size ? i : most;
    for (size_t i = 0; i < count; i++)
        if (i != most)
            free(all[i].first), free(all[i].other);
    all[most].pointer = (ptrdiff_t)most - 1;
    return all[most];
}

static int compare_bits(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static const char *describe_value(const struct value_type *type, double value)
{
    if (!type->mantissa)
        return str_format("%.0f", value);
    return str_format("%.*g", (int)(type->mantissa + 1) * 3 / 10 + 2, value);
}

static struct result_difference measure(const struct words *words, const struct value_type *type)
{
    struct bytes first = {words->first, words->size};
    struct bytes other = {words->other, words->size};
    uint64_t *firsts = heap_alloc(words->size / type->bytes * sizeof *firsts);
    uint64_t *others = heap_alloc(words->size / type->bytes * sizeof *others);
    double largest = -1;
    double scale = 0;
    double pair[2] = {0, 0};
    size_t count = 0;
    for (size_t at = 0; at < words->size; at += type->bytes) {
        firsts[count] = bytes_number(first, at, type->bytes);
        others[count] = bytes_number(other, at, type->bytes);
        if (firsts[count] == others[count])
            continue;
        double a = value_of(type, firsts[count]);
        double b = value_of(type, others[count++]);
        double distance = isfinite(a - b) ? fabs(a - b) : INFINITY;
        if (distance > largest)
            largest = distance, pair[0] = a, pair[1] = b;
        if (isfinite(a - b))
            scale = fmax(scale, fmax(fabs(a), fabs(b)));
    }
    qsort(firsts, count, sizeof *firsts, compare_bits);
    qsort(others, count, sizeof *others, compare_bits);
    bool is_reordered = memcmp(firsts, others, count * sizeof *firsts) == 0;
    free(firsts);
    free(others);
    return (struct result_difference){.count = count,
                                      .is_reordered = is_reordered,
                                      .largest = str_format("%.3g", largest),
                                      .scale = str_format("%.3g", scale),
                                      .first = describe_value(type, pair[0]),
                                      .other = describe_value(type, pair[1])};
}

bool difference_note(struct subject *subject, const struct asked *asked)
{
    const struct watched_kernel *kernel = subject_kernel(subject, asked);
    if (!kernel || subject->activity.incidents.count >= MOST_INCIDENTS)
        return true;
    if (kernel_has_role(&kernel->name, "scratch"))
        return false;
    uint64_t sent = 0;
    struct words words = sort_into_buffers(asked, &sent);
    struct incident incident = subject_incident(INCIDENT_DIFFERS, &kernel->name, asked);
    if (words.size && sent) {
        struct type_hints hints = subject_hints(kernel, asked, words.pointer);
        struct typing typing = values_type((struct bytes){words.first, words.size},
                                           (struct bytes){words.other, words.size}, &hints);
        subject_set_buffer(&incident, asked, words.pointer, typing);
        incident.difference = measure(&words, typing.type);
        incident.difference.is_estimate = sent < asked->question.differing_bytes;
        incident.difference.count =
            incident.difference.count * asked->question.differing_bytes / sent;
    }
    incident.difference.replays = asked->question.replay_count;
    free(words.first);
    free(words.other);
    VEC_PUSH(subject->activity.incidents, incident);
    return true;
}
