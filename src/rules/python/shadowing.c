/* A library from outside a Python environment that loads in place of a wheel's. */
#include "advice/search_path.h"
#include "base/path.h"
#include "base/version.h"
#include "judge/describe.h"
#include "rules/families.h"

static const struct copy *displaced_copy(const struct judge *judge, const struct object *object)
{
    VEC_EACH(copy, object->copies)
        if (copy->via != VIA_NONE && !copy->problem &&
            python_relative(judge->evidence->python, copy->path))
            return copy;
    return NULL;
}

/* Whether all that loads from the folder is also found without it. */
static bool can_leave_out(const struct judge *judge, const char *folder)
{
    VEC_EACH_POINTER(object, judge->process->objects) {
        bool has_other = false;
        VEC_EACH(copy, object->copies)
            has_other |= copy->via != VIA_NONE && !copy->problem;
        if (object->via == VIA_LIBRARY_PATH && str_equal(path_folder(object->path), folder) &&
            !has_other)
            return false;
    }
    return true;
}

static void check_shadow(struct judge *judge, const struct object *object, const struct copy *copy)
{
    struct finding *finding = judge_finding_for(judge, object);
    const char *version = version_cut(object->identity.version, 2);
    if (!finding && !version_differs(version, copy->identity.version))
        return;
    if (!finding) {
        bool is_older = version_below(version, copy->identity.version);
        finding = conclusions_add(
            judge->conclusions, is_older ? SEVERITY_WARNING : SEVERITY_NOTE,
            "library-version-mismatch", STAGE_RUN,
            KEY("shadows", library_key(object), version_cut(copy->identity.version, 3)),
            "%s from outside the environment will load in place of its own %s",
            describe_library(object), version_cut(copy->identity.version, 3));
        describe_object(finding, object);
        describe_copies(finding, object);
        if (is_older)
            finding->symptom = "the framework can refuse it as older than it was built "
                               "with, or fail in a later call";
        else
            finding->symptom = "a newer release usually works";
        search_path_use_copy(judge, finding, object, copy);
    }
    finding_add_evidence(finding, "LD_LIBRARY_PATH puts %s before the environment's own copy",
                         path_folder(object->path));
    if (can_leave_out(judge, path_folder(object->path)))
        search_path_leave_out(judge, finding, path_folder(object->path))->role = FIX_PREFERRED;
}

void rules_shadowed_wheels(struct judge *judge)
{
    if (judge->process->kind != PROCESS_IMPORT)
        return;
    VEC_EACH_POINTER(object, judge->process->objects)
        if (python_is_from_outside(judge->evidence->python, object) &&
            displaced_copy(judge, object))
            check_shadow(judge, object, displaced_copy(judge, object));
}
