#include "evidence/shape.h"

// NOLINTBEGIN(misc-no-recursion): structs nest only as deep as their shapes do, and a pool is
// described once
static json_t *describe_struct(const struct shape *shape, json_t *pools);

static json_t *describe_item(const struct field *field, json_t *pools)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_WORD: return json_pack("{ss}", "type", "string");
    case FIELD_VERSION: return json_pack("{ss ss}", "type", "string", "pattern", "^[0-9]");
    case FIELD_FLAG: return json_pack("{ss}", "type", "boolean");
    case FIELD_NUMBER: return json_pack("{ss}", "type", "integer");
    case FIELD_STRUCT: return describe_struct(field->shape, pools);
    case FIELD_POINTER:
        if (!json_object_get(pools, field->shape->pool)) {
            json_t *list = json_pack("{ss}", "type", "array");
            json_object_set_new(pools, field->shape->pool, list);
            json_object_set_new(list, "items", describe_struct(field->shape, pools));
        }
        return json_pack("{ss si ss}", "type", "integer", "minimum", 0, "description",
                         str_format("An index into the document's %s", field->shape->pool));
    default: break;
    }
    json_t *choices = json_array();
    str_list words = str_words(field->choices, " ");
    VEC_EACH_POINTER(word, words)
        json_array_append_new(choices, json_string(word));
    return json_pack("{so}", "enum", choices);
}

static json_t *describe_struct(const struct shape *shape, json_t *pools)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct field *field = shape->fields; field->name; field++) {
        json_t *item = describe_item(field, pools);
        if (field->is_list)
            item = json_pack("{ss so}", "type", "array", "items", item);
        json_object_set_new(properties, field->name, item);
        if (field->is_required)
            json_array_append_new(required, json_string(field->name));
    }
    json_t *schema = json_pack("{ss so}", "type", "object", "properties", properties);
    if (json_array_size(required))
        json_object_set(schema, "required", required);
    json_decref(required);
    return schema;
}
// NOLINTEND(misc-no-recursion)

json_t *shape_schema(const struct shape *shape)
{
    json_t *pools = json_object();
    json_t *schema = describe_struct(shape, pools);
    json_object_update_new(json_object_get(schema, "properties"), pools);
    return schema;
}
