/* A distributed stack that was put together from several distributions. */
#include "base/path.h"
#include "base/pattern.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "rules/families.h"

struct origin {
    const char *name;
    str_list members;
};

/* One package manager resolves its packages together; anything else is known by its folder. */
static const char *origin_of(const struct object *object)
{
    const struct package *package = object->package;
    if (!package)
        return str_or(pattern_capture("^(.+?)/(?:targets|lib|lib64)/", object->real_path),
                      path_folder(object->real_path));
    if (str_starts(package->manager, "hpc") && package->version)
        return str_format("%s %s", package->manager, package->version);
    return package->manager;
}

static bool is_distributed_library(const struct object *object)
{
    return row_is(library_by_component(object->identity.component), "distributed", "yes");
}

void rules_origins(struct judge *judge)
{
    VEC(struct origin) origins = {0};
    object_list shown = {0};
    str_list kinds = {0};
    bool matters = false;
    VEC_EACH_POINTER(object, judge->process->objects)
        matters |= is_distributed_library(object);
    VEC_EACH_POINTER(object, judge->whole->objects) {
        if (!matters || object->state != OBJECT_LOADED || !object_is(object, object_kind(object)) ||
            object->identity.is_driver_part || str_list_has(kinds, object_kind(object)) ||
            (object->is_aside && !object->identity.member.family && !object_is(object, "nccl")))
            continue;
        VEC_PUSH(kinds, object_kind(object));
        VEC_PUSH(shown, object);
        struct origin *origin = NULL;
        VEC_EACH(known, origins)
            if (str_equal(known->name, origin_of(object)))
                origin = known;
        if (!origin) {
            VEC_PUSH(origins, (struct origin){origin_of(object)});
            origin = VEC_LAST(origins);
        }
        VEC_PUSH(origin->members, describe_library(object));
    }
    if (origins.count < 2 || !(process_mpi(judge->process) || process_find(judge->process, "ucx")))
        return;
    str_list parts = {0};
    VEC_EACH(origin, origins)
        VEC_PUSH(parts, str_format("%s from %s", str_join_some(origin->members, 4), origin->name));
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_NOTE, "stack-mixed-origins", STAGE_RUN, NULL,
        "this stack is put together from %zu sources: %s", origins.count, str_join(parts, "; "));
    describe_objects(finding, shown);
    finding->symptom = "none by itself; but nobody has tested this combination";
    finding_add_advice(
        finding, NULL,
        "if it fails, try one distribution, such as the HPC SDK, and compare the two "
        "with `cuwhy diff`");
}
