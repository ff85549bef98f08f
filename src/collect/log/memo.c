#include "collect/log/memo.h"

#include <string.h>

#include "base/pattern.h"

enum { SLOTS = 1 << 14, LONGEST_CODE = 3, LONGEST_REPEAT = 2048 };
#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static struct memo_entry shapes[SLOTS], variants[SLOTS];
static uint64_t generation;

void memo_forget(void)
{
    generation++;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t word_at(struct bytes line, size_t at)
{
    uint64_t word = 0;
    if (at + sizeof word <= line.size)
        memcpy(&word, line.data + at, sizeof word);
    else
        memcpy(&word, line.data + at, line.size - at);
    return word;
}

/* 1 in each byte that is a digit. */
static uint64_t digits_of(uint64_t word)
{
    uint64_t offset = word ^ EVERY_BYTE('0');
    return (~(((offset & EVERY_BYTE(0x7f)) + EVERY_BYTE(0x7f - 9)) | offset) & EVERY_BYTE(0x80)) >>
           7;
}

/* A new line takes over its slot: forgetting only costs another look. */
static struct memo_entry *slot_for(struct memo_entry *slots, uint64_t hash)
{
    struct memo_entry *entry = &slots[hash % SLOTS];
    if (entry->hash != hash)
        *entry = (struct memo_entry){.hash = hash};
    return entry;
}

struct memo_entry *memo_by_shape(struct bytes line)
{
    uint64_t hash = mix(generation, line.size);
    for (size_t at = 0; at < line.size; at += sizeof hash) {
        uint64_t word = word_at(line, at);
        hash = mix(hash, word & ~(digits_of(word) * 0x0f));
    }
    return slot_for(shapes, hash);
}

static bool is_digit(struct bytes line, size_t at)
{
    return bytes_u8(line, at) - (unsigned)'0' < 10;
}

/* Dates and times are short numbers too, but joined to others by dashes and colons. */
static bool is_joined(struct bytes line, size_t mark, size_t beyond)
{
    return (bytes_u8(line, mark) == ':' || bytes_u8(line, mark) == '-') && is_digit(line, beyond);
}

/* Finds the next number from `number->end` on that may be a code, a rank or a version. */
static bool next_code(struct bytes line, struct span *number)
{
    for (size_t at = number->end; at < line.size;) {
        uint64_t digits = digits_of(word_at(line, at));
        if (!digits) {
            at += sizeof digits;
            continue;
        }
        size_t start = at + (size_t)__builtin_ctzll(digits) / 8;
        for (at = start; is_digit(line, at);)
            at++;
        bool in_time = is_joined(line, at, at + 1) || is_joined(line, start - 1, start - 2);
        if (in_time && (bytes_u8(line, at) == '.' || bytes_u8(line, at) == ','))
            while (is_digit(line, ++at)) {
            }
        if (!in_time && at - start <= LONGEST_CODE) {
            *number = (struct span){start, at};
            return true;
        }
    }
    return false;
}

struct memo_entry *memo_by_numbers(const struct memo_entry *shape, struct bytes line)
{
    uint64_t hash = shape->hash;
    for (struct span code = {0}; next_code(line, &code);)
        hash = mix(hash, bytes_number(line, code.start, code.end - code.start));
    return slot_for(variants, hash);
}

size_t memo_count_repeats(struct bytes line, struct bytes following)
{
    unsigned char mask[LONGEST_REPEAT];
    if (line.size < sizeof(uint64_t) || line.size > sizeof mask)
        return 0;
    for (size_t at = 0; at < line.size; at++)
        mask[at] = is_digit(line, at) ? 0xf0 : 0xff;
    for (struct span code = {0}; next_code(line, &code);)
        memset(mask + code.start, 0xff, code.end - code.start);
    struct bytes masks = {mask, line.size};
    size_t count = 0;
    for (; following.size >= line.size; following = bytes_from(following, line.size), count++) {
        size_t last = line.size - sizeof(uint64_t);
        uint64_t differences =
            (word_at(line, last) ^ word_at(following, last)) & word_at(masks, last);
        for (size_t at = 0; at < last; at += sizeof differences)
            differences |= (word_at(line, at) ^ word_at(following, at)) & word_at(masks, at);
        if (differences)
            break;
    }
    return count;
}
