#include "fix/burden.h"

#include "base/path.h"
#include "facts/libraries.h"

static const struct shelf *shelf_of(struct workshop *workshop, const char *entry)
{
    return stock_shelf(&workshop->stock,
                       environment_absolute(&workshop->request.environment, entry));
}

/* Every program of the shell would take these in place of the system's. */
static bool is_crowded(const struct shelf *shelf)
{
    enum { MOST_STRANGERS = 30 };
    int strangers = 0;
    for (size_t i = 0; i < shelf->names.count && strangers <= MOST_STRANGERS; i++)
        strangers += !library_by_name(shelf->names.items[i]);
    return strangers > MOST_STRANGERS;
}

/* The program may open these by itself, which no check can see. */
static bool holds_unseen(const struct workshop *workshop, const struct shelf *shelf)
{
    str_list seen = {0};
    VEC_EACH_POINTER(object, workshop->origin->objects) {
        if (!object->path || !str_equal(path_folder(object->path), shelf->folder))
            continue;
        if (object->identity.stub_symptom || object->is_compat)
            return false;
        VEC_PUSH(seen, library_stem(object->path));
    }
    VEC_EACH_POINTER(name, shelf->names)
        if (!str_list_has(seen, library_stem(name)))
            return true;
    return false;
}

int burden_of(struct workshop *workshop, const struct change *change)
{
    const struct change *start = &workshop->start;
    str_list added = str_list_without(change->path, start->path);
    str_list dropped = str_list_without(start->path, change->path);
    size_t burden = BURDEN_MOVE * change_moved(change, start).count +
                    BURDEN_PRELOAD * str_list_without(change->preloads, start->preloads).count +
                    BURDEN_DROP * str_list_without(start->preloads, change->preloads).count +
                    (change->links.count ? BURDEN_LINKS + change->links.count : 0);
    VEC_EACH_POINTER(entry, added) {
        const struct shelf *shelf = shelf_of(workshop, entry);
        burden += BURDEN_ADD + (shelf->is_cache || is_crowded(shelf) ? BURDEN_RISK : 0U);
    }
    VEC_EACH_POINTER(entry, dropped)
        burden +=
            BURDEN_DROP + (holds_unseen(workshop, shelf_of(workshop, entry)) ? BURDEN_RISK : 0U);
    VEC_EACH(other, change->others)
        burden += other->value ? BURDEN_SET : BURDEN_UNSET;
    return (int)burden;
}
