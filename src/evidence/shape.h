/* Describes the evidence's structs, so that one writer and one reader serve them all. */
#pragma once

#include <jansson.h>

#include "base/error.h"

enum field_kind {
    FIELD_TEXT,
    FIELD_WORD, /* a keyword, which no filter may change */
    FIELD_VERSION,
    FIELD_FLAG,
    FIELD_NUMBER,
    FIELD_CHOICE,
    FIELD_STRUCT,
    FIELD_POINTER
};

struct field {
    const char *name;
    size_t offset, size; /* the size of one item */
    enum field_kind kind;
    bool is_list, is_required;
    const struct shape *shape;
    const char *choices; /* an enum's words, in its order */
};

struct shape {
    size_t size;
    const struct field *fields; /* a NULL name ends them */
    /* Structs that are pointed to go in the document's list of this name; pointers become indexes.
     */
    const char *pool;
};

typedef const char *text_filter(const char *text, void *context);

/* Fields that are zero are left out. `filter` may be NULL. */
json_t *shape_write(const struct shape *shape, const void *value, text_filter *filter,
                    void *context);
bool shape_read(const struct shape *shape, void *value, const json_t *document,
                struct error *error);
/* The JSON Schema of what shape_write gives. */
json_t *shape_schema(const struct shape *shape);
