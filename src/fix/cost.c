#include "fix/cost.h"

#include "base/path.h"
#include "facts/libraries.h"

static const struct library_folder *folder_of(struct search_context *context, const char *entry)
{
    return copies_folder(&context->copies,
                         environment_absolute(&context->request.environment, entry));
}

/* Every program of the shell would take these in place of the system's. */
static bool is_crowded(const struct library_folder *place)
{
    enum { MOST_UNKNOWN = 30 };
    int unknown = 0;
    for (size_t i = 0; i < place->names.count && unknown <= MOST_UNKNOWN; i++)
        unknown += !library_by_name(place->names.items[i]);
    return unknown > MOST_UNKNOWN;
}

/* The program may open these by itself, which no check can see. */
static bool holds_unseen(const struct search_context *context, const struct library_folder *place)
{
    str_list seen = {0};
    VEC_EACH_POINTER(object, context->baseline->objects) {
        if (!object->path || !str_equal(path_folder(object->path), place->path))
            continue;
        if (object->identity.stub_symptom || object->is_compat)
            return false;
        VEC_PUSH(seen, library_stem(object->path));
    }
    VEC_EACH_POINTER(name, place->names)
        if (!str_list_has(seen, library_stem(name)))
            return true;
    return false;
}

int cost_of(struct search_context *context, const struct change *change)
{
    const struct change *start = &context->start;
    str_list added = str_list_without(change->path, start->path);
    str_list dropped = str_list_without(start->path, change->path);
    size_t cost = COST_MOVE * change_moved(change, start).count +
                  COST_PRELOAD * str_list_without(change->preloads, start->preloads).count +
                  COST_DROP * str_list_without(start->preloads, change->preloads).count;
    if (change->links.count)
        cost += COST_LINKS + change->links.count;
    VEC_EACH_POINTER(entry, added) {
        const struct library_folder *place = folder_of(context, entry);
        cost += COST_ADD;
        if (place->is_cache || is_crowded(place))
            cost += COST_RISK;
    }
    VEC_EACH_POINTER(entry, dropped) {
        cost += COST_DROP;
        if (holds_unseen(context, folder_of(context, entry)))
            cost += COST_RISK;
    }
    VEC_EACH(other, change->others)
        cost += other->value ? COST_SET : COST_UNSET;
    return (int)cost;
}
