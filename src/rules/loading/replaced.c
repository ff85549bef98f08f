/* Files that a running process has mapped, and that have since left the disk. */
#include "judge/describe.h"
#include "rules/families.h"

static void report(struct judge *judge, object_list objects, enum severity severity)
{
    if (!objects.count)
        return;
    str_list names = {0};
    VEC_EACH_POINTER(object, objects)
        VEC_PUSH(names, object_label(object));
    const struct object *first = objects.items[0];
    struct finding *finding = conclusions_add(
        judge->conclusions, severity, "library-replaced", STAGE_RUN, KEY(key_of_list(names)),
        "%s %s been %s on disk since the process loaded %s", str_join_some(names, 3),
        names.count > 1 ? "have" : "has", first->is_replaced ? "replaced" : "deleted",
        names.count > 1 ? "them" : "it");
    describe_objects(finding, objects);
    VEC_EACH_POINTER(object, objects)
        if (object->replacement_version)
            finding_add_evidence(finding, "the %s on disk is now %s", object_label(object),
                                 object->replacement_version);
    finding->symptom = "the process runs the old code; a part that it opens later, or its next "
                       "start, gets the new";
    finding_add_advice(finding, KEY("restart"), "restart the process");
}

/* Java and others unpack a library into /tmp, load it and delete it. That is no fault. */
void rules_replaced(struct judge *judge)
{
    object_list of_cuda = {0};
    object_list others = {0};
    VEC_EACH_POINTER(object, judge->process->objects) {
        bool is_temporary = str_starts(object->path, "/tmp/") && !object->is_replaced;
        if (object->is_deleted && object->identity.component && !is_temporary)
            VEC_PUSH(of_cuda, object);
        else if (object->is_replaced)
            VEC_PUSH(others, object);
    }
    report(judge, of_cuda, SEVERITY_WARNING);
    report(judge, others, SEVERITY_NOTE);
}
