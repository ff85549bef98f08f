/* The bytes are read as each type, and the type wins that describes them in the fewest bits. Real
 * numbers have exponents that lie close together, and under a wrong type they do not. */
#include "collect/kernels/values.h"

#include <math.h>
#include <stdlib.h>

#include "facts/table.h"

enum { MOST_BYTES = 4096, LOWEST_EXPONENT = -1074, MOST_SYMBOLS = 2100, EXPONENT_BITS = 8 };
/* In bits. */
enum { ODD_NAN_COST = 40, TINY_COST = 4 };
enum { TINY_EXPONENT = -110 }; /* below it, a float is likely a small integer */
static const double unnamed_cost_of_a_byte = 0.4;

enum value_class { ORDINARY, ZERO, SPECIAL, NEGATIVE_SPECIAL, USUAL_NAN, ODD_NAN, CLASS_COUNT };

struct reading {
    enum value_class class;
    bool is_negative;
    int exponent;             /* of an integer: its length in bits */
    unsigned step, step_bits; /* the first bits of the mantissa, where the exponent is short */
    unsigned room, used;      /* bits of the mantissa; the rest are trailing zeros */
};

const struct value_type *value_type_at(size_t index)
{
    static struct value_type types[VALUE_TYPE_COUNT];
    struct value_type *type = &types[index];
    if (type->name)
        return type;
    const struct row *row = &table_get("value-types")->rows[index];
    *type = (struct value_type){row_text(row, "name"), (size_t)row_number(row, "bytes"),
                                (unsigned)row_number(row, "mantissa")};
    str_list nans = str_words(row_text(row, "nans"), " ");
    for (size_t i = 0; i < min_size(nans.count, COUNT_OF(type->nans)); i++)
        type->nans[i] = strtoull(nans.items[i], NULL, 16);
    return type;
}

static int64_t signed_of(const struct value_type *type, uint64_t bits)
{
    unsigned unused = 64 - 8 * (unsigned)type->bytes;
    return (int64_t)(bits << unused) >> unused;
}

static uint64_t mask_of(unsigned bits)
{
    return (UINT64_C(1) << bits) - 1;
}

double value_of(const struct value_type *type, uint64_t bits)
{
    if (!type->mantissa)
        return (double)signed_of(type, bits);
    unsigned exponent_bits = 8 * (unsigned)type->bytes - 1 - type->mantissa;
    uint64_t exponent = bits >> type->mantissa & mask_of(exponent_bits);
    uint64_t fraction = bits & mask_of(type->mantissa);
    int scale = (int)exponent - (int)mask_of(exponent_bits - 1) - (int)type->mantissa;
    double size = ldexp((double)(fraction | UINT64_C(1) << type->mantissa), scale);
    if (!exponent)
        size = ldexp((double)fraction, scale + 1);
    else if (exponent == mask_of(exponent_bits))
        size = fraction ? NAN : INFINITY;
    return signed_of(type, bits) < 0 ? -size : size;
}

bool value_is_usual_nan(const struct value_type *type, uint64_t bits)
{
    for (size_t i = 0; i < COUNT_OF(type->nans); i++)
        if (bits && bits == type->nans[i])
            return true;
    return false;
}

static unsigned length_of(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static struct reading read_integer(const struct value_type *type, uint64_t bits)
{
    int64_t value = signed_of(type, bits);
    unsigned length = length_of(value < 0 ? ~(uint64_t)value : (uint64_t)value);
    if (!value)
        return (struct reading){ZERO};
    if (value == -1)
        return (struct reading){NEGATIVE_SPECIAL};
    if (bits == mask_of(8 * (unsigned)type->bytes - 1))
        return (struct reading){SPECIAL};
    return (struct reading){ORDINARY, value < 0, (int)length, .room = length - (length > 0)};
}

static struct reading read_float(const struct value_type *type, uint64_t bits)
{
    double value = value_of(type, bits);
    if (isnan(value))
        return (struct reading){value_is_usual_nan(type, bits) ? USUAL_NAN : ODD_NAN};
    if (isinf(value))
        return (struct reading){value < 0 ? NEGATIVE_SPECIAL : SPECIAL};
    if (value == 0)
        return (struct reading){ZERO};
    uint64_t magnitude = bits & mask_of(8 * (unsigned)type->bytes - 1);
    unsigned room = (unsigned)min_size(length_of(magnitude) - 1, type->mantissa);
    /* As many leading bits are learnt of FP16 as of BF16, which would else win on a narrow range.
     */
    unsigned exponent_bits = 8 * (unsigned)type->bytes - 1 - type->mantissa;
    unsigned step_bits = 0;
    if (exponent_bits < EXPONENT_BITS && room == type->mantissa)
        step_bits = EXPONENT_BITS - exponent_bits;
    room -= step_bits;
    unsigned zeros = (unsigned)__builtin_ctzll(magnitude | UINT64_C(1) << room);
    return (struct reading){
        ORDINARY,  value < 0, ilogb(value), (unsigned)(magnitude >> room & mask_of(step_bits)),
        step_bits, room,      room - zeros};
}

static struct reading read_value(const struct value_type *type, uint64_t bits)
{
    return type->mantissa ? read_float(type, bits) : read_integer(type, bits);
}

/* Symbols whose chances are learnt as they come. */
struct odds {
    unsigned counts[MOST_SYMBOLS], total;
};

static double cost_of_symbol(struct odds *odds, unsigned symbol, double prior)
{
    enum { PRIOR_WEIGHT = 8 };
    return -log2((odds->counts[symbol]++ + PRIOR_WEIGHT * prior) / (odds->total++ + PRIOR_WEIGHT));
}

/* Laplace distributions about the middle: mostly a narrow one, and wider ones for strays. */
static double chance_of_exponent(int exponent, int middle)
{
    static const struct {
        double share, width;
    } parts[] = {{0.6, 1.5}, {0.35, 4}, {0.05, 16}};
    double chance = 1e-9;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        chance +=
            parts[i].share * exp(-abs(exponent - middle) / parts[i].width) / (2 * parts[i].width);
    return chance;
}

/* FP16's exponents are few, so its steps take the symbols that FP64's highest would. */
static unsigned symbol_of_exponent(struct reading reading)
{
    return (unsigned)(reading.exponent - LOWEST_EXPONENT) + 64 * reading.step;
}

struct model {
    const struct value_type *type;
    int middle;
    struct odds classes, signs, exponents, lengths;
};

static double cost_of_value(struct model *model, struct reading reading)
{
    static const double priors[CLASS_COUNT] = {0.75, 0.19, 0.02, 0.02, 0.02};
    if (reading.class == ODD_NAN)
        return ODD_NAN_COST;
    double cost = cost_of_symbol(&model->classes, reading.class, priors[reading.class]);
    if (reading.class != ORDINARY)
        return cost;
    cost += cost_of_symbol(&model->signs, reading.is_negative, reading.is_negative ? 0.3 : 0.7) +
            cost_of_symbol(&model->exponents, symbol_of_exponent(reading),
                           ldexp(chance_of_exponent(reading.exponent, model->middle),
                                 -(int)reading.step_bits)) +
            TINY_COST * (reading.exponent < TINY_EXPONENT);
    if (!model->type->mantissa || reading.room + reading.step_bits < model->type->mantissa)
        return cost + reading.room;
    /* Round numbers end in zeros. The last bit that is used is known to be 1. */
    unsigned open_bits = reading.used - (reading.used > 0);
    double prior = 0.8 * ldexp(1, (int)open_bits - (int)reading.room) + 0.2 / (reading.room + 1);
    return cost + open_bits + cost_of_symbol(&model->lengths, reading.used, prior);
}

static int compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static int middle_exponent(const struct reading *readings, size_t count)
{
    static int exponents[MOST_BYTES];
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (readings[i].class == ORDINARY)
            exponents[taken++] = readings[i].exponent;
    qsort(exponents, taken, sizeof *exponents, compare_numbers);
    return taken ? exponents[taken / 2] : 0;
}

/* Of a value from another run, given the first: it is the same, near, or described afresh. */
static double cost_of_other(struct model *model, struct odds *changes, uint64_t first,
                            uint64_t other)
{
    if (first == other)
        return cost_of_symbol(changes, 0, 0.5);
    double near = 1.5 * length_of(first < other ? other - first : first - other) + 2;
    return cost_of_symbol(changes, 1, 0.5) +
           fmin(near, 1 + cost_of_value(model, read_value(model->type, other)));
}

static double cost_as(const struct value_type *type, struct bytes values, struct bytes other)
{
    static struct reading readings[MOST_BYTES];
    size_t count = values.size / type->bytes;
    for (size_t i = 0; i < count; i++)
        readings[i] = read_value(type, bytes_number(values, i * type->bytes, type->bytes));
    struct model model = {type, middle_exponent(readings, count)};
    struct odds changes = {0};
    /* The middle has to be named too. Bytes that are left over are not described at all. */
    double cost = 2 * log2(4 + abs(model.middle)) + 16.0 * (double)(values.size % type->bytes);
    for (size_t i = 0; i < count; i++) {
        size_t at = i * type->bytes;
        cost += cost_of_value(&model, readings[i]);
        if (other.size)
            cost += cost_of_other(&model, &changes, bytes_number(values, at, type->bytes),
                                  bytes_number(other, at, type->bytes));
    }
    return cost;
}

enum { BUCKETS = 32, FEWEST_PAIRS = 6 };

static size_t bucket_of(uint16_t bits)
{
    return bits ? (bits >> 10) % BUCKETS : BUCKETS;
}

/* Read as 16 bits, every second value is the low half of a wide one, and so unlike its
 * neighbours. This compares the leading bits of the even values with those of the odd. */
static bool alternates(struct bytes values)
{
    int surplus[BUCKETS + 1] = {0};
    size_t pairs = 0;
    for (size_t at = 0; bytes_has(values, at, 4); at += 4) {
        pairs += bytes_u32(values, at) != 0;
        surplus[bucket_of(bytes_u16(values, at))]++;
        surplus[bucket_of(bytes_u16(values, at + 2))]--;
    }
    double unmatched = 0;
    for (size_t i = 0; i <= BUCKETS; i++)
        unmatched += fmax(0, surplus[i]);
    return pairs >= FEWEST_PAIRS && unmatched > 0.6 * (double)pairs;
}

struct typing values_type(struct bytes values, struct bytes other, const struct type_hints *hints)
{
    if (hints->declared)
        return (struct typing){hints->declared, TYPE_DECLARED};
    values.size = min_size(values.size, MOST_BYTES);
    struct typing best = {0};
    double least = INFINITY;
    for (size_t i = 0; i < VALUE_TYPE_COUNT; i++) {
        const struct value_type *type = value_type_at(i);
        if (hints->is_ruled_out[i] || (type->bytes == 2 && alternates(values)))
            continue;
        double cost = cost_as(type, values, other);
        if (type->mantissa && hints->names_its_types && !hints->is_named[i])
            cost += 2 + unnamed_cost_of_a_byte * (double)values.size;
        if (cost < least) {
            least = cost;
            best = (struct typing){type, hints->is_named[i] ? TYPE_NAMED : TYPE_GUESSED};
        }
    }
    return best;
}
