#include "evidence/finding.h"

#include "base/arena.h"
#include "evidence/object.h"
#include "evidence/wording.h"

enum { MOST_OBJECTS = 64 };

static const char *const severity_names[] = {"quiet", "note", "warning", "error"};
static const char *const stage_names[] = {NULL, "build", "link", "load", "run", "compute"};

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

enum severity severity_parse(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(severity_names); i++)
        if (str_equal(name, severity_names[i]))
            return (enum severity)i;
    return SEVERITY_QUIET;
}

enum severity severity_lower(enum severity a, enum severity b)
{
    return a < b ? a : b;
}

enum severity severity_higher(enum severity a, enum severity b)
{
    return a > b ? a : b;
}

const char *stage_name(enum stage stage)
{
    return stage_names[stage];
}

enum stage stage_parse(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stage_names); i++)
        if (str_equal(name, stage_names[i]))
            return (enum stage)i;
    return STAGE_UNKNOWN;
}

const char *culprit_name(enum fault_place culprit)
{
    static const char *const names[] = {NULL,   "library",        "driver",
                                        "card", "driver-or-card", "unknown"};
    return names[culprit];
}

struct finding *conclusions_add(struct conclusions *conclusions, enum severity severity,
                                const char *id, enum stage stage, const char *key,
                                const char *title_format, ...)
{
    struct finding *finding = ARENA_NEW(struct finding);
    *finding = (struct finding){id, key, severity, stage, NO_RANK};
    finding->title = wording_of_claim(STR_FORMAT_REST(title_format));
    if (severity != SEVERITY_QUIET)
        VEC_PUSH(conclusions->findings, finding);
    return finding;
}

void finding_set_title(struct finding *finding, const char *format, ...)
{
    finding->title = wording_of_claim(STR_FORMAT_REST(format));
}

void finding_add_evidence(struct finding *finding, const char *format, ...)
{
    str_list_add_once(&finding->evidence, wording_of_claim(STR_FORMAT_REST(format)));
}

static bool has_file(object_refs list, const char *path)
{
    VEC_EACH_POINTER(object, list)
        if (str_equal(object_path_or_name(object), path))
            return true;
    return false;
}

static void add_once(object_refs *list, const struct object *object)
{
    if (list->count < MOST_OBJECTS && !has_file(*list, object_path_or_name(object)))
        VEC_PUSH(*list, object);
}

void finding_add_object(struct finding *finding, const struct object *object)
{
    add_once(&finding->objects, object);
}

void finding_add_related(struct finding *finding, const struct object *object)
{
    add_once(&finding->related, object);
}

bool finding_involves(const struct finding *finding, const char *path)
{
    return has_file(finding->objects, path) || has_file(finding->related, path);
}

bool finding_has_alternative(const struct finding *finding, const char *id)
{
    VEC_EACH(other, finding->alternatives)
        if (str_equal(other->id, id))
            return true;
    return false;
}

const char *finding_identity(const struct finding *finding)
{
    return KEY(finding->id, finding->key);
}

const char *finding_subject(const struct finding *finding)
{
    if (!finding->objects.count)
        return finding_identity(finding);
    return str_format("%s %s", finding->id, object_path_or_name(finding->objects.items[0]));
}

struct fix *finding_add_actions(struct finding *finding, action_list actions,
                                const char *text_format, ...)
{
    const char *text = wording_of_fix(STR_FORMAT_REST(text_format));
    return fix_list_add(&finding->fixes, (struct fix){text, actions});
}

struct fix *finding_add_setting(struct finding *finding, const char *name, const char *value,
                                const char *text)
{
    return finding_add_action(finding, action_set(name, value), "%s", text);
}

struct fix *finding_add_advice(struct finding *finding, const char *topic, const char *text_format,
                               ...)
{
    const char *text = wording_of_fix(STR_FORMAT_REST(text_format));
    return fix_list_add(&finding->fixes, (struct fix){text, .topic = topic});
}

const struct fix *finding_proven_fix(const struct finding *finding)
{
    VEC_EACH(fix, finding->fixes)
        if (fix->proven)
            return fix;
    return NULL;
}

struct unchecked *unchecked_add(struct conclusions *conclusions, const char *what,
                                const char *why_format, ...)
{
    VEC_EACH(known, conclusions->unchecked)
        if (str_equal(known->what, what))
            return known;
    VEC_PUSH(conclusions->unchecked, (struct unchecked){what, STR_FORMAT_REST(why_format)});
    return VEC_LAST(conclusions->unchecked);
}

size_t conclusions_count(const struct conclusions *conclusions, enum severity severity)
{
    size_t count = 0;
    VEC_EACH_POINTER(finding, conclusions->findings)
        count += finding->severity == severity;
    return count;
}

enum severity conclusions_alarm(const struct conclusions *conclusions)
{
    if (conclusions_count(conclusions, SEVERITY_ERROR))
        return SEVERITY_ERROR;
    if (conclusions_count(conclusions, SEVERITY_WARNING))
        return SEVERITY_WARNING;
    return SEVERITY_QUIET;
}

void conclusions_sort(struct conclusions *conclusions)
{
    struct conclusions sorted = {0};
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_QUIET; severity--)
        VEC_EACH_POINTER(finding, conclusions->findings)
            if (finding->severity == severity)
                VEC_PUSH(sorted.findings, finding);
    conclusions->findings = sorted.findings;
}

void conclusions_drop(struct conclusions *conclusions, str_list ids)
{
    size_t kept = 0;
    VEC_EACH_POINTER(finding, conclusions->findings)
        if (!str_list_has(ids, finding->id))
            conclusions->findings.items[kept++] = finding;
    conclusions->findings.count = kept;
}
