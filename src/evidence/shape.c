#include "evidence/shape.h"

#include <string.h>

#include "base/arena.h"
#include "base/escape.h"
#include "base/map.h"
#include "base/version.h"

typedef VEC(char) any_list;

/* A struct that a pointer leads to, and that is still to be written or read. */
struct pending {
    const struct shape *shape;
    void *value;
    json_t *record;
};

struct pool {
    const char *name;
    void **items;
};

struct transfer {
    json_t *document;
    VEC(struct pending) pending;
    text_filter *filter;
    void *context;
    struct map indexes;     /* writing: from an address to its json_t index */
    VEC(struct pool) pools; /* reading */
    struct error *error;
};

static json_int_t load_number(const void *at, size_t size)
{
    if (size == 1)
        return *(const char *)at;
    if (size == sizeof(int))
        return *(const int *)at;
    size_t number = *(const size_t *)at;
    return (json_int_t)number;
}

static void store_number(void *at, size_t size, json_int_t number)
{
    if (size == 1)
        *(char *)at = (char)number;
    else if (size == sizeof(int))
        *(int *)at = (int)number;
    else
        *(size_t *)at = (size_t)number;
}

static json_t *write_text(const struct transfer *transfer, const char *text)
{
    if (!text)
        return NULL;
    if (transfer->filter)
        text = transfer->filter(text, transfer->context);
    json_t *string = json_string(text);
    return string ? string : json_string(escape_text(text));
}

/* A first word "none" is left out, like any other zero. */
static json_t *write_choice(const char *choices, int choice)
{
    if (!choice && str_starts(choices, "none "))
        return NULL;
    return json_string(str_words(choices, " ").items[choice]);
}

static json_t *write_pointer(struct transfer *transfer, const struct shape *shape, void *value)
{
    if (!value)
        return NULL;
    const char *key = str_format("%s %p", shape->pool, value);
    json_int_t *index = map_get(&transfer->indexes, key);
    if (!index) {
        if (!json_object_get(transfer->document, shape->pool))
            json_object_set_new(transfer->document, shape->pool, json_array());
        json_t *pool = json_object_get(transfer->document, shape->pool);
        index = ARENA_NEW(json_int_t);
        *index = (json_int_t)json_array_size(pool);
        map_put(&transfer->indexes, key, index);
        VEC_PUSH(transfer->pending, (struct pending){shape, value, json_object()});
        json_array_append_new(pool, VEC_LAST(transfer->pending)->record);
    }
    return json_integer(*index);
}

// NOLINTBEGIN(misc-no-recursion): structs nest only as deep as their shapes do
static json_t *write_struct(struct transfer *transfer, const struct shape *shape, const char *value,
                            json_t *record);

/* NULL for a zero. */
static json_t *write_item(struct transfer *transfer, const struct field *field, const char *at)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_VERSION: return write_text(transfer, *(const char *const *)at);
    case FIELD_WORD: return json_string(*(const char *const *)at);
    case FIELD_FLAG: return *(const bool *)at ? json_true() : NULL;
    case FIELD_NUMBER:
        return load_number(at, field->size) ? json_integer(load_number(at, field->size)) : NULL;
    case FIELD_CHOICE: return write_choice(field->choices, *(const int *)at);
    case FIELD_POINTER: return write_pointer(transfer, field->shape, *(void *const *)at);
    default: return write_struct(transfer, field->shape, at, json_object());
    }
}

/* NULL for an empty one. */
static json_t *write_list(struct transfer *transfer, const struct field *field, const char *at)
{
    any_list list;
    memcpy(&list, at, sizeof list);
    if (!list.count)
        return NULL;
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, write_item(transfer, field, list.items + i * field->size));
    return array;
}

static json_t *write_struct(struct transfer *transfer, const struct shape *shape, const char *value,
                            json_t *record)
{
    for (const struct field *field = shape->fields; field->name; field++) {
        const char *at = value + field->offset;
        json_t *written;
        if (field->is_list)
            written = write_list(transfer, field, at);
        else
            written = write_item(transfer, field, at);
        if (json_is_object(written) && !json_object_size(written))
            json_decref(written);
        else if (written)
            json_object_set_new(record, field->name, written);
    }
    return record;
}

json_t *shape_write(const struct shape *shape, const void *value, text_filter *filter,
                    void *context)
{
    struct transfer transfer = {.document = json_object(), .filter = filter, .context = context};
    json_t *top = write_struct(&transfer, shape, value, json_object());
    for (size_t i = 0; i < transfer.pending.count; i++) {
        struct pending next = transfer.pending.items[i];
        write_struct(&transfer, next.shape, next.value, next.record);
    }
    json_object_update_new(top, transfer.document);
    return top;
}

/* Thousands of snapshots repeat the same few texts. */
static const char *intern(const char *text)
{
    static struct map known;
    char *copy = map_get(&known, text);
    if (!copy) {
        copy = str_copy(text);
        map_put(&known, copy, copy);
    }
    return copy;
}

static void *read_pointer(struct transfer *transfer, const struct shape *shape, const json_t *index)
{
    const json_t *records = json_object_get(transfer->document, shape->pool);
    size_t at = (size_t)json_integer_value(index);
    if (!json_is_integer(index) || at >= json_array_size(records))
        return NULL;
    void **items = NULL;
    VEC_EACH(pool, transfer->pools)
        if (pool->name == shape->pool)
            items = pool->items;
    if (!items) {
        items = arena_array(json_array_size(records), sizeof *items);
        VEC_PUSH(transfer->pools, (struct pool){shape->pool, items});
    }
    if (!items[at]) {
        items[at] = arena_alloc(shape->size);
        VEC_PUSH(transfer->pending,
                 (struct pending){shape, items[at], json_array_get(records, at)});
    }
    return items[at];
}

static bool read_choice(const char *choices, const char *word, int *choice)
{
    for (*choice = 0; word && *choices; ++*choice) {
        size_t length = strcspn(choices, " ");
        if (strlen(word) == length && strncmp(choices, word, length) == 0)
            return true;
        choices += length + (choices[length] == ' ');
    }
    return false;
}

static bool read_struct(struct transfer *transfer, const struct shape *shape, char *value,
                        const json_t *record);

static bool read_item(struct transfer *transfer, const struct field *field, char *at,
                      const json_t *item)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_WORD:
    case FIELD_VERSION:
        *(const char **)at = json_is_string(item) ? intern(json_string_value(item)) : NULL;
        return json_is_string(item) &&
               (field->kind != FIELD_VERSION || version_is_valid(json_string_value(item)));
    case FIELD_FLAG: *(bool *)at = json_is_true(item); return json_is_boolean(item);
    case FIELD_NUMBER:
        store_number(at, field->size, json_integer_value(item));
        return json_is_integer(item);
    case FIELD_CHOICE: return read_choice(field->choices, json_string_value(item), (int *)at);
    case FIELD_POINTER: return (*(void **)at = read_pointer(transfer, field->shape, item));
    default: return read_struct(transfer, field->shape, at, item);
    }
}

static bool read_list(struct transfer *transfer, const struct field *field, char *at,
                      const json_t *array)
{
    size_t count = json_array_size(array);
    any_list list = {arena_array(count, field->size), count, count};
    memcpy(at, &list, sizeof list);
    for (size_t i = 0; i < count; i++)
        if (!read_item(transfer, field, list.items + i * field->size, json_array_get(array, i)))
            return false;
    return json_is_array(array) && (count || !field->is_required);
}

static bool read_struct(struct transfer *transfer, const struct shape *shape, char *value,
                        const json_t *record)
{
    for (const struct field *field = shape->fields; field->name; field++) {
        const json_t *item = json_object_get(record, field->name);
        bool is_sound;
        if (!item || json_is_null(item))
            is_sound = !field->is_required;
        else if (field->is_list)
            is_sound = read_list(transfer, field, value + field->offset, item);
        else
            is_sound = read_item(transfer, field, value + field->offset, item);
        if (!is_sound)
            return !transfer->error->message &&
                   error_set(transfer->error, "its field \"%s\" is absent or wrong", field->name);
    }
    return json_is_object(record);
}
// NOLINTEND(misc-no-recursion)

bool shape_read(const struct shape *shape, void *value, const json_t *document, struct error *error)
{
    struct error why = {0};
    struct transfer transfer = {.document = (json_t *)document, .error = &why};
    VEC_PUSH(transfer.pending, (struct pending){shape, value, transfer.document});
    for (size_t i = 0; i < transfer.pending.count; i++) {
        struct pending next = transfer.pending.items[i];
        if (!read_struct(&transfer, next.shape, next.value, next.record))
            return error_set(error, "%s", str_or(why.message, "a record is not an object"));
    }
    return true;
}
