#include "advice/image.h"

static void name_layers(struct finding *finding, object_list objects)
{
    enum { MOST_NAMED = 3 };
    int named = 0;
    /* Last loaded first: a library is more likely the cause than the program that needs it. */
    for (size_t i = objects.count; i-- > 0 && named < MOST_NAMED;) {
        const struct object *object = objects.items[i];
        if (!object->layer || !finding_involves(finding, object->path))
            continue;
        finding_add_evidence(finding, "%s came with %s", object_label(object), object->layer);
        named++;
    }
}

/* ENV has no effect where a start-up script sets the search path afterwards. */
static void move_into_script(struct fix *fix, const char *script)
{
    struct action *first = fix->actions.items;
    if (!first || !action_is_setting(first) || !str_equal(first->name, "LD_LIBRARY_PATH"))
        return;
    first->path = script;
    fix->text = str_format("%s, by changing the line in %s that sets the path", fix->text, script);
}

void image_advise(struct judge *judge)
{
    const struct image *image = judge->evidence->image;
    if (!image)
        return;
    object_list objects = evidence_objects(judge->evidence);
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        name_layers(finding, objects);
        VEC_EACH(fix, finding->fixes)
            if (image->path_setter)
                move_into_script(fix, image->path_setter);
    }
}
