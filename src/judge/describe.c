#include "judge/describe.h"

#include <string.h>

#include "base/version.h"
#include "facts/libraries.h"
#include "facts/statuses.h"

const char *describe_library(const struct object *object)
{
    const struct identity *identity = &object->identity;
    if (!object_kind(object) || identity->member.role == ROLE_PLUGIN)
        return object_label(object);
    const char *title = library_title(object_kind(object));
    if (!identity->version)
        return title;
    return str_format("%s %s", title, version_cut(identity->version, 3));
}

const char *gpu_test_layer_title(const struct gpu_test *test)
{
    if (str_equal(test->layer, "kernels"))
        return "own kernels";
    if (gpu_test_is_own(test))
        return test->layer;
    return str_or(library_title(test->layer), test->layer);
}

const char *library_key(const struct object *object)
{
    if (!object_kind(object) || object->identity.member.role == ROLE_PLUGIN)
        return object_label(object);
    return KEY(object_kind(object), version_cut(object->identity.version, 3));
}

static const char *version_cell(const struct object *object)
{
    if (object->identity.stub_symptom)
        return "stub";
    return str_or(object->identity.version, object_kind(object) ? "?" : "");
}

static int widest(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

void describe_objects(struct finding *finding, object_list objects)
{
    int names = 0;
    int versions = 0;
    int paths = 0;
    VEC_EACH_POINTER(object, objects) {
        finding_add_object(finding, object);
        names = widest(names, object_label(object));
        versions = widest(versions, version_cell(object));
        paths = widest(paths, str_or(object->path, ""));
    }
    VEC_EACH_POINTER(object, objects)
        finding_add_evidence(finding, "%-*s  %-*s%s%-*s  %s", names, object_label(object), versions,
                             version_cell(object), versions ? "  " : "", paths,
                             str_or(object->path, ""), object_reason(object));
}

void describe_object(struct finding *finding, const struct object *object)
{
    object_list one = {0};
    VEC_PUSH(one, (struct object *)object);
    describe_objects(finding, one);
}

void describe_copies(struct finding *finding, const struct object *object)
{
    enum { MOST_SHOWN = 5 };
    VEC_EACH(copy, object->copies)
        if (copy < object->copies.items + MOST_SHOWN)
            finding_add_evidence(finding, "%s %s", copy->problem ? "passed over:" : "another copy:",
                                 copy_describe(copy));
}

void describe_chain(struct finding *finding, const struct object *object)
{
    if (!object->needed_by)
        return;
    str_builder text = {0};
    const struct object *user = object->needed_by;
    finding_add_related(finding, user);
    str_append_format(&text, "%s by %s",
                      object_is_opened_by_name(object) ? "opened at run time" : "needed",
                      user->path);
    for (int depth = 0; user->needed_by && depth < 4; depth++) {
        user = user->needed_by;
        str_append_format(&text, ", for %s", object_label(user));
    }
    finding_add_evidence(finding, "%s", str_finish(&text));
}

void describe_pair(struct finding *finding, const struct object *a, const struct object *b)
{
    describe_objects(
        finding, (object_list){(struct object *[]){(struct object *)a, (struct object *)b}, 2, 2});
}

void describe_with_link(struct finding *finding, const struct object *object)
{
    describe_object(finding, object);
    if (!str_equal(object->path, object->real_path))
        finding_add_evidence(finding, "it is a link to %s", object->real_path);
}

const char *describe_status(int code)
{
    return str_format("error %d, \"%s\"", code, row_text(status_by_code("cuda", code), "message"));
}
