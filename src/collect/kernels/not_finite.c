/* Decides whether a kernel has made a NaN or an infinity. Most bytes that look like one are another
 * type's, or a value that the kernel was given. */
#include <math.h>

#include "base/pattern.h"
#include "collect/kernels/incidents.h"

enum { WORD = 8, LARGEST_SAMPLE = 4096, MOST_INCIDENTS = 16, MASK_RUN = 4, ENOUGH_BYTES = 64 };

/* A sample that is of the type as which it was scanned. */
struct sample {
    const struct received_part *part;
    struct typing typing;
    struct bytes before; /* empty for an input */
    size_t first;        /* the index of the special value */
};

static bool is_special(double value, uint32_t special)
{
    if (special == SPECIAL_NAN)
        return isnan(value);
    return isinf(value) && (value > 0) == (special == SPECIAL_PLUS);
}

static uint64_t bits_at(const struct sample *sample, struct bytes bytes, size_t index)
{
    size_t width = sample->typing.type->bytes;
    return bytes_number(bytes, -sample->part->head.address % width + index * width, width);
}

static size_t count_of(const struct sample *sample)
{
    return sample->part->bytes.size / sample->typing.type->bytes;
}

static bool is_new(const struct sample *sample, size_t index)
{
    return bits_at(sample, sample->part->bytes, index) != bits_at(sample, sample->before, index);
}

/* What lies beside an output belongs to other buffers, so only the words that changed are kept. */
static size_t keep_new_words(const struct sample *sample, unsigned char kept[LARGEST_SAMPLE])
{
    struct bytes bytes = sample->part->bytes;
    size_t width = value_type_at(sample->part->head.type)->bytes;
    size_t size = 0;
    /* A stale word that looked like a pointer may have started the buffer in the middle of a value.
     */
    for (size_t at = -sample->part->head.address % (bytes.size >= 2 * WORD ? WORD : width);
         at < min_size(bytes.size, LARGEST_SAMPLE); at += WORD) {
        size_t length = min_size(WORD, bytes.size - at);
        if (sample->before.size &&
            bytes_number(bytes, at, length) == bytes_number(sample->before, at, length))
            continue;
        memcpy(kept + size, bytes.data + at, length);
        size += length;
    }
    return size;
}

/* The index of the first value that the sample was sent for, or -1. Arithmetic makes only a few of
 * the many NaNs. */
static ptrdiff_t find_special(const struct sample *sample)
{
    const struct value_type *type = sample->typing.type;
    uint32_t special = sample->part->head.special;
    for (size_t i = 0; i < count_of(sample); i++) {
        uint64_t bits = bits_at(sample, sample->part->bytes, i);
        if (is_new(sample, i) && is_special(value_of(type, bits), special) &&
            (special != SPECIAL_NAN || value_is_usual_nan(type, bits)))
            return (ptrdiff_t)i;
    }
    return -1;
}

/* Kernels write tensor maps and tables of pointers too, and the pieces of those look like anything.
 */
static bool holds_addresses(const struct asked *asked, struct bytes words)
{
    enum { ALIGNMENT = 16, NEAR_BITS = 37 };
    uint64_t known = asked_pointer(asked, 0).address;
    for (size_t at = 0; known && bytes_has(words, at, WORD); at += WORD) {
        uint64_t word = bytes_u64(words, at);
        if (word % ALIGNMENT == 0 && !((word > known ? word - known : known - word) >> NEAR_BITS) &&
            word >> NEAR_BITS)
            return true;
    }
    return false;
}

static bool read_sample(const struct watched_kernel *kernel, const struct asked *asked,
                        const struct received_part *part, struct sample *sample)
{
    unsigned char kept[LARGEST_SAMPLE];
    *sample = (struct sample){part};
    if (part->head.type >= FLOAT_TYPE_COUNT || part->head.special >= SPECIAL_COUNT)
        return false;
    if (part->head.kind == PART_OUTPUT && part != asked->parts)
        sample->before = part[-1].bytes;
    const struct value_type *scanned = value_type_at(part->head.type);
    sample->typing.type = scanned;
    ptrdiff_t first = find_special(sample);
    if (first < 0)
        return false;
    sample->first = (size_t)first;
    struct type_hints hints = subject_hints(kernel, asked, part->head.pointer);
    size_t size = keep_new_words(sample, kept);
    if (!hints.declared && holds_addresses(asked, (struct bytes){kept, size}))
        return false;
    /* A few bytes are too little to go against the kernel's name. */
    if (!hints.declared && hints.names_its_types && !hints.is_named[part->head.type] &&
        size < ENOUGH_BYTES)
        return false;
    /* An input's end is not always known, and what follows it is not of the declared type. */
    if (part->head.kind == PART_INPUT && hints.declared == scanned && size >= ENOUGH_BYTES) {
        hints.is_named[part->head.type] = true;
        hints.declared = NULL;
    }
    sample->typing = values_type((struct bytes){kept, size}, (struct bytes){0}, &hints);
    return size && sample->typing.type == scanned;
}

static bool arguments_hold(const struct asked *asked, const struct value_type *type, uint64_t bits)
{
    struct bytes arguments = asked_part(asked, PART_ARGUMENTS);
    for (size_t at = 0; bytes_has(arguments, at, type->bytes); at += type->bytes) {
        /* The pieces of an address look like anything. */
        uint64_t word = bytes_u64(arguments, at / WORD * WORD);
        bool is_address = word >> 40 >= 0x50 && word >> 40 <= 0x7f && word << 40;
        if (!is_address && bytes_number(arguments, at, type->bytes) == bits)
            return true;
    }
    return false;
}

static uint64_t first_special(const struct sample *sample)
{
    return bits_at(sample, sample->part->bytes, sample->first);
}

/* The GPU's own NaN is the largest integer too, and so is no sign of a fill. */
static bool was_given(const struct watched_kernel *kernel, const struct asked *asked,
                      const struct sample *sample)
{
    static const uint64_t singles[] = {[SPECIAL_PLUS] = 0x7f800000, [SPECIAL_MINUS] = 0xff800000};
    const struct value_type *type = sample->typing.type;
    uint32_t special = sample->part->head.special;
    uint64_t bits = first_special(sample);
    if (kernel->fills)
        return true;
    if (special == SPECIAL_NAN)
        return bits != type->nans[0] && arguments_hold(asked, type, bits);
    return kernel->writes_infinity || arguments_hold(asked, type, bits) ||
           arguments_hold(asked, value_type_at(FLOAT_SINGLE), singles[special]);
}

/* A mask has runs of minus infinity. A sentinel is written, with at most one other value, by a
 * kernel that reads nothing. */
static bool looks_deliberate(const struct asked *asked, const struct sample *sample)
{
    uint32_t special = sample->part->head.special;
    size_t specials = 0;
    size_t runs = 0;
    size_t others = 0;
    uint64_t other = 0;
    bool is_in_run = false;
    for (size_t i = 0; i < count_of(sample); i++) {
        uint64_t bits = bits_at(sample, sample->part->bytes, i);
        bool is_one = is_special(value_of(sample->typing.type, bits), special);
        specials += is_one;
        runs += is_one && !is_in_run;
        is_in_run = is_one;
        if (!is_one && is_new(sample, i) && (!others || bits != other))
            others++, other = bits;
    }
    if (special == SPECIAL_MINUS && (specials >= MASK_RUN * runs || (others <= 1 && specials > 1)))
        return true;
    return others <= 1 && !(asked->question.flags & OUTPUTS_HAVE_INPUTS) &&
           (special != SPECIAL_NAN || first_special(sample) != sample->typing.type->nans[0]);
}

/* The outputs that hold a special value which the kernel was not given, by that value. */
static unsigned find_outputs(struct subject *subject, const struct asked *asked,
                             struct sample found[SPECIAL_COUNT])
{
    const struct watched_kernel *kernel = subject_kernel(subject, asked);
    unsigned specials = 0;
    ASKED_EACH(part, asked)
    {
        struct sample sample;
        if (!kernel || part->head.kind != PART_OUTPUT || !read_sample(kernel, asked, part, &sample))
            continue;
        if (was_given(kernel, asked, &sample)) {
            subject->has_filled_nan |= part->head.special == SPECIAL_NAN;
        } else if (!(specials & 1U << part->head.special)) {
            specials |= 1U << part->head.special;
            found[part->head.special] = sample;
        }
    }
    return specials;
}

bool not_finite_is_real(struct subject *subject, const struct asked *asked)
{
    struct sample found[SPECIAL_COUNT];
    unsigned specials = find_outputs(subject, asked, found);
    return specials && specials & ~subject_kernel(subject, asked)->reported;
}

/* What an output held before is stale, unless the kernel works in place. It does if it has no other
 * input, and it is taken to if a NaN has replaced another special value. */
static struct not_finite read_inputs(const struct watched_kernel *kernel, const struct asked *asked,
                                     const struct sample *output)
{
    bool has[SPECIAL_COUNT] = {0};
    bool is_in_place = !(asked->question.flags & OUTPUTS_HAVE_INPUTS);
    struct sample sample;
    ASKED_EACH(part, asked)
    if (part->head.kind == PART_INPUT && (!part->head.is_marked || is_in_place) &&
        read_sample(kernel, asked, part, &sample))
        has[part->head.special] = true;
    const struct value_type *type = output->typing.type;
    uint64_t replaced = bits_at(output, output->before, output->first);
    if (output->part->head.special == SPECIAL_NAN) {
        has[SPECIAL_NAN] |= value_is_usual_nan(type, replaced);
        has[SPECIAL_PLUS] |= is_special(value_of(type, replaced), SPECIAL_PLUS);
        has[SPECIAL_MINUS] |= is_special(value_of(type, replaced), SPECIAL_MINUS);
    }
    return (struct not_finite){.input_has_nan = has[SPECIAL_NAN],
                               .input_has_plus = has[SPECIAL_PLUS],
                               .input_has_minus = has[SPECIAL_MINUS]};
}

static bool is_in_backward(const struct site *site)
{
    VEC_EACH_POINTER(frame, site->frames)
        if (table_match("backward-frames", "pattern", frame))
            return true;
    return false;
}

static bool is_made(const struct not_finite *own)
{
    return !own->looks_deliberate && !own->input_has_nan;
}

static struct incident *first_in_backward(const struct subject *subject)
{
    VEC_EACH(known, subject->activity.incidents)
        if (known->not_finite.is_in_backward && is_made(&known->not_finite))
            return known;
    return NULL;
}

bool not_finite_note_scaler(struct subject *subject)
{
    if (subject->activity.scales_loss)
        return false;
    subject->activity.scales_loss = true;
    VEC_EACH(kernel, subject->kernels)
        if (*kernel)
            (*kernel)->reported = 0; /* each step that overflows has to be seen */
    return first_in_backward(subject);
}

/* A loss scaler lets the backward pass overflow, and skips that step. So scanning pauses there
 * until the step ends. In the first step, it is not yet known whether there is a scaler. */
static enum scanning add_incident(struct subject *subject, struct incident incident)
{
    const struct not_finite *own = &incident.not_finite;
    bool is_expected = is_made(own) && own->is_in_backward && subject->activity.scales_loss;
    bool is_nan = is_made(own) && own->value == VALUE_NAN;
    if (is_expected && first_in_backward(subject))
        first_in_backward(subject)->not_finite.repeats++;
    else if (is_nan || is_expected || subject->activity.incidents.count < MOST_INCIDENTS)
        VEC_PUSH(subject->activity.incidents, incident);
    if (is_expected || (is_nan && own->is_in_backward))
        return SCAN_PAUSED;
    return is_nan ? SCAN_OVER : SCAN_ON;
}

enum scanning not_finite_note(struct subject *subject, const struct asked *asked)
{
    struct sample found[SPECIAL_COUNT];
    unsigned specials = find_outputs(subject, asked, found);
    struct watched_kernel *kernel = subject_kernel(subject, asked);
    if (!kernel || !specials)
        return SCAN_ON;
    unsigned special = (unsigned)__builtin_ctz(specials);
    struct not_finite own = read_inputs(kernel, asked, &found[special]);
    own.value = (enum special_value)special;
    own.looks_deliberate = looks_deliberate(asked, &found[special]);
    if (special != SPECIAL_NAN && (own.input_has_nan || own.input_has_plus || own.input_has_minus))
        return SCAN_ON;
    /* A NaN that no kernel made is worth one note. */
    if (own.input_has_nan && (subject->has_passed_nan || subject->has_filled_nan))
        return SCAN_ON;
    subject->has_passed_nan |= own.input_has_nan;
    if (kernel->reported & 1U << special)
        return SCAN_ON;
    struct incident incident = subject_incident(INCIDENT_NOT_FINITE, &kernel->name, asked);
    own.is_in_backward = is_in_backward(&incident.site);
    if (special != SPECIAL_NAN &&
        (own.looks_deliberate || !own.is_in_backward || !subject->activity.scales_loss))
        kernel->reported |= 1U << special;
    subject->has_filled_nan |= special == SPECIAL_NAN && own.looks_deliberate;
    incident.not_finite = own;
    subject_set_buffer(&incident, asked, found[special].part->head.pointer, found[special].typing);
    return add_incident(subject, incident);
}
