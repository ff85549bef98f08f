/* Versions with a known defect. Most releases have one, so it is a note until its trigger shows. */
#include "rules/releases/defects.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "rules/families.h"

static const char *triggering_gpu(const struct judge *judge, const char *pattern)
{
    VEC_EACH_POINTER(gpu, judge->visible_gpus)
        if (pattern_matches(pattern, str_format("sm_%d %s", gpu->sm, str_or(gpu->name, ""))))
            return gpu_label(judge->machine, gpu);
    return NULL;
}

static const char *triggering_call(const struct judge *judge, const char *pattern)
{
    VEC_EACH_POINTER(object, judge->process->objects)
        VEC_EACH_POINTER(symbol, object->cuda_imports)
            if (pattern_matches(pattern, symbol))
                return str_format("%s calls %s", object_label(object), symbol);
    return NULL;
}

static bool target_calls_for_itself(const struct judge *judge)
{
    return judge->process->kind == PROCESS_PROGRAM && judge->process->objects.count;
}

static void check_defect(struct judge *judge, const struct row *defect, const struct object *object,
                         const char *version)
{
    const char *subject =
        str_format("%s %s", library_title(row_text(defect, "component")), version);
    const char *gpu_pattern = row_text(defect, "gpu");
    const char *routine = row_text(defect, "routine");
    const char *gpu = triggering_gpu(judge, gpu_pattern);
    const char *call = triggering_call(judge, routine);
    if ((gpu_pattern && !gpu && judge->visible_gpus.count) ||
        (routine && !call && target_calls_for_itself(judge)))
        return;
    bool is_triggered =
        row_is(defect, "enough", "yes") && (!gpu_pattern || gpu) && (!routine || call);
    struct finding *finding =
        conclusions_add(judge->conclusions, is_triggered ? SEVERITY_WARNING : SEVERITY_NOTE,
                        "known-defect", STAGE_RUN,
                        KEY(row_text(defect, "component"), version, row_text(defect, "from"),
                            row_text(defect, "below"), routine, row_text(defect, "source")),
                        "%s has a known defect: %s", subject, row_text(defect, "defect"));
    if (object->path)
        describe_object(finding, object);
    if (gpu)
        finding_add_evidence(finding, "it affects %s", gpu);
    if (call)
        finding_add_evidence(finding, "%s", call);
    finding_add_evidence(finding, "source: %s", row_text(defect, "source"));
    finding->symptom = row_text(defect, "defect");
    finding_add_advice(finding, NULL, "%s", row_text(defect, "remedy"));
}

/* A version with too few fields may lie on either side of a bound. */
static bool surely_covers(const struct row *defect, const char *version)
{
    const char *from = row_text(defect, "from");
    return row_covers(defect, version) &&
           (version_length(version) >= version_length(from) || version_differs(version, from));
}

bool defects_describe(struct finding *finding, const struct object *object, str_list calls, int sm,
                      const char *gpu_name)
{
    bool has_any = false;
    TABLE_EACH(defect, "defects") {
        const char *gpu = row_text(defect, "gpu");
        bool is_called = !row_text(defect, "routine");
        VEC_EACH_POINTER(call, calls)
            is_called |= pattern_matches(row_text(defect, "routine"), call);
        if (!is_called || !object_is(object, row_text(defect, "component")) ||
            !surely_covers(defect, object->identity.version) ||
            (gpu && !pattern_matches(gpu, str_format("sm_%d %s", sm, gpu_name))))
            continue;
        finding_add_evidence(finding, "a known defect may be the cause: %s (%s)",
                             row_text(defect, "defect"), row_text(defect, "source"));
        finding_add_advice(finding, NULL, "%s", row_text(defect, "remedy"));
        has_any = true;
    }
    return has_any;
}

static void check_row(struct judge *judge, const struct row *defect)
{
    const char *component = row_text(defect, "component");
    VEC_EACH_POINTER(object, judge->process->objects) {
        const char *version = object_is(object, component) ? object->identity.version : NULL;
        if (object_is(object, component) && object->state == OBJECT_ASSUMED)
            version = judge->machine->driver;
        else if (str_equal(component, "nvcc") && !object->identity.component)
            version = object->code.toolkit;
        if (!surely_covers(defect, version) || judge_finding_for(judge, object))
            continue;
        check_defect(judge, defect, object, version);
        return;
    }
}

void rules_defects(struct judge *judge)
{
    TABLE_EACH(defect, "defects")
        check_row(judge, defect);
}
