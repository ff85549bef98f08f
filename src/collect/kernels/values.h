/* A buffer has no type. This tells which one its bytes most likely are. */
#pragma once

#include "base/bytes.h"
#include "evidence/kernels.h"

/* A row of the table `value-types`. */
struct value_type {
    const char *name;
    size_t bytes;
    unsigned mantissa; /* 0 for an integer */
    uint64_t nans[4];
};

enum { VALUE_TYPE_COUNT = 7 };

const struct value_type *value_type_at(size_t index);
double value_of(const struct value_type *type, uint64_t bits);
/* One that hosts or GPUs make. */
bool value_is_usual_nan(const struct value_type *type, uint64_t bits);

/* What a kernel's name says of one of its buffers. */
struct type_hints {
    const struct value_type *declared;
    bool is_named[VALUE_TYPE_COUNT];
    bool is_ruled_out[VALUE_TYPE_COUNT];
    bool names_its_types; /* so one that it does not name is unlikely */
};

struct typing {
    const struct value_type *type;
    enum type_source source;
};

/* Both are aligned. `other` is the same bytes from another run, or empty. */
struct typing values_type(struct bytes values, struct bytes other, const struct type_hints *hints);
