#include "evidence/finding.h"

#include "base/arena.h"
#include "base/escape.h"
#include "evidence/object.h"

static const char *const severity_names[] = {"quiet", "note", "warning", "error"};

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

struct finding *finding_add(struct conclusions *conclusions, enum severity severity, const char *id,
                            const char *title_format, ...)
{
    struct finding *finding = ARENA_NEW(struct finding);
    *finding =
        (struct finding){.id = id, .severity = severity, .title = STR_FORMAT_REST(title_format)};
    if (severity != SEVERITY_QUIET)
        VEC_PUSH(conclusions->findings, finding);
    return finding;
}

void finding_add_evidence(struct finding *finding, const char *format, ...)
{
    str_list_add_once(&finding->evidence, STR_FORMAT_REST(format));
}

struct fix *finding_add_fix(struct finding *finding, const char *command, const char *text_format,
                            ...)
{
    const char *text = STR_FORMAT_REST(text_format);
    VEC_EACH(fix, finding->fixes)
        if (command ? str_equal(fix->command, command) : str_equal(fix->text, text))
            return fix;
    VEC_PUSH(finding->fixes, (struct fix){.text = text, .command = command});
    return VEC_LAST(finding->fixes);
}

void finding_prefer_fix(struct finding *finding, struct fix *fix)
{
    struct fix preferred = *fix;
    for (; fix > finding->fixes.items; fix--)
        *fix = fix[-1];
    *fix = preferred;
}

bool finding_has_alternative(const struct finding *finding, const char *id)
{
    VEC_EACH(other, finding->alternatives)
        if (str_equal(other->id, id))
            return true;
    return false;
}

void fix_add_words(struct fix *fix, const char *command)
{
    str_list words = str_words(fix->command, " ");
    str_list more = str_words(command, " ");
    VEC_EACH_POINTER(word, more)
        if (!str_list_has(words, word))
            fix->command = str_format("%s %s", fix->command, word);
}

struct fix *finding_add_setting(struct finding *finding, const char *name, const char *value,
                                const char *text)
{
    struct fix *fix =
        finding_add_fix(finding, setting_command(&(struct setting){name, value}), "%s", text);
    if (!fix->settings.count)
        VEC_PUSH(fix->settings, (struct setting){name, value});
    return fix;
}

void finding_suspect(struct finding *finding, const struct object *object)
{
    enum { MOST_SUSPECTS = 64 };
    VEC_EACH_POINTER(known, finding->suspects)
        if (str_equal(str_or(known->path, known->name), str_or(object->path, object->name)))
            return;
    if (finding->suspects.count < MOST_SUSPECTS)
        VEC_PUSH(finding->suspects, object);
}

const char *finding_subject(const struct finding *finding)
{
    const struct object *first = finding->suspects.count ? finding->suspects.items[0] : NULL;
    return str_format("%s %s", finding->id,
                      first ? str_or(first->path, first->name) : finding->title);
}

const struct fix *finding_proven_fix(const struct finding *finding)
{
    return finding->fixes.count && finding->fixes.items->proven ? finding->fixes.items : NULL;
}

void finding_take_proof(struct finding *finding, const struct proof *proof)
{
    fix_list reasoned = finding->fixes;
    if (proof->obstacle)
        finding_add_evidence(finding, "%s", proof->obstacle);
    finding->fixes = (fix_list){0};
    VEC_EACH(fix, proof->fixes)
        VEC_PUSH(finding->fixes, *fix);
    bool is_proven = finding_proven_fix(finding);
    VEC_EACH(fix, reasoned)
        if (!is_proven || (!fix->settings.count && !fix->is_lasting))
            VEC_PUSH(finding->fixes, *fix);
}

const char *setting_command(const struct setting *setting)
{
    const char *name = escape_shell(setting->name);
    return setting->value ? str_format("export %s=%s", name, escape_shell(setting->value))
                          : str_format("unset %s", name);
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
    return conclusions_count(conclusions, SEVERITY_ERROR)     ? SEVERITY_ERROR
           : conclusions_count(conclusions, SEVERITY_WARNING) ? SEVERITY_WARNING
                                                              : SEVERITY_QUIET;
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
