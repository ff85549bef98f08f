/* Libraries that load, but are not of the release that they must be. */
#include "advice/install.h"
#include "advice/search_path.h"
#include "base/path.h"
#include "base/version.h"
#include "evidence/python_modules.h"
#include "facts/libraries.h"
#include "facts/packages.h"
#include "judge/describe.h"
#include "rules/families.h"

/* A link from one soname to another major, made to silence "not found". */
static void check_soname(struct judge *judge, const struct object *user,
                         const struct dependency *need)
{
    const struct object *object = need->object;
    const char *wanted = library_suffix(need->name);
    const char *found = library_suffix(object->soname);
    if (!judge_is_unblamed(judge, object) ||
        !str_equal(library_stem(need->name), library_stem(str_or(object->soname, ""))) ||
        !version_differs(wanted, found))
        return;
    /* The driver's parts open each other by their whole version, which is the file's own name. */
    if (str_equal(wanted, object->identity.version))
        return;
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_ERROR, "library-version-mismatch",
                        user->unmet_versions.count ? STAGE_LOAD : STAGE_RUN,
                        KEY("soname", path_name(need->name), object->soname, library_key(object)),
                        "%s is really %s (%s), which cannot stand in for it", path_name(need->name),
                        object->soname, describe_library(object));
    judge_blame(judge, object, finding);
    describe_with_link(finding, object);
    const char *releases = soname_releases(need->name);
    const char *of_cuda = releases ? str_format(", of CUDA %s", releases) : "";
    finding_add_evidence(finding, "%s needs %s%s", object_label(user), need->name, of_cuda);
    describe_copies(finding, object);
    if (user->unmet_versions.count)
        finding->symptom = str_format("it does not load: \"version `%s' not found\"", need->name);
    else
        finding->symptom =
            "it can load, then fail or crash: the interface differs between these versions";
    VEC_EACH(copy, object->copies)
        if (!finding->fixes.count && !copy->problem && copy->has_what_is_missing &&
            version_differs(copy->identity.version, object->identity.version))
            search_path_use_copy(judge, finding, object, copy);
    if (!finding->fixes.count) {
        finding_add_advice(finding, KEY("remove", object->path),
                           "remove %s, then install the real %s or rebuild against %s",
                           object->path, path_name(need->name), object->soname);
        install_advise(finding, need->name, judge_built_with(user), NULL);
    }
}

static void advise_patch(struct finding *finding, const char *package, const char *title)
{
    struct action install = packages_install("apt", package);
    install.options = INSTALL_HELD;
    finding_add_action(finding, install, "install the patched %s from NVIDIA's repository", title);
}

static void check_requirement(struct judge *judge, struct object *object, const struct row *rule)
{
    const char *at_least = row_text(rule, "at_least");
    struct object *needed = object_dependency(object, row_text(rule, "needs"));
    if (!needed)
        needed = process_find(judge->whole, row_text(rule, "needs"));
    if (!needed || !judge_is_unblamed(judge, needed))
        return;
    /* libcublas has no version of its own, and reports libcublasLt's. */
    const struct object *cublaslt = object_dependency(needed, "cublaslt");
    const char *found = needed->identity.version;
    if (!found && cublaslt)
        found = cublaslt->identity.version;
    if (!version_agrees(version_cut(found, 1), at_least) || !version_below(found, at_least))
        return;
    const char *title = library_title(object_kind(needed));
    int fields = version_length(at_least) > 3 ? 4 : 3;
    struct finding *finding = conclusions_add(
        judge->conclusions, severity_parse(row_text(rule, "severity")), "library-version-mismatch",
        STAGE_RUN, KEY("requires", library_key(object), object_kind(needed), at_least, found),
        "%s needs %s %s or later, but %s will load", describe_library(object), title, at_least,
        version_cut(found, fields));
    judge_blame(judge, needed, finding);
    describe_pair(finding, object, needed);
    describe_copies(finding, needed);
    finding->symptom = row_text(rule, "symptom");
    if (search_path_use_better_copy(judge, finding, needed, at_least))
        return;
    if (row_text(rule, "exact_package"))
        advise_patch(finding, row_text(rule, "exact_package"), title);
    else if (!needed->identity.component)
        finding_add_advice(finding, KEY("use", object_kind(needed), at_least), "use %s %s or later",
                           title, at_least);
    else
        install_advise(finding, object_soname(needed), object->identity.cuda, at_least);
}

/* After an upgrade, a framework may open the wheel that its earlier release has left, and not its
 * own. Had a symbol not bound, that would be reported already. */
static bool is_leftover_wheel(const struct judge *judge, const struct object *object,
                              const char *built)
{
    const struct python_environment *python = judge->evidence->python;
    if (!python || object->via != VIA_OPENED_FIRST || !python_relative(python, object->path))
        return false;
    VEC_EACH(copy, object->copies)
        if (python_relative(python, copy->path) &&
            version_agrees(version_cut(built, 1), copy->identity.cuda))
            return true;
    return false;
}

/* Some sonames span CUDA majors, so the loader silently takes a build for the wrong one. */
static void check_major(struct judge *judge, const struct object *user, struct object *object)
{
    const char *severity = row_text(library_by_name(object->name), "other_major");
    if (!severity || !judge_is_unblamed(judge, object))
        return;
    const char *built = user->identity.component ? user->identity.cuda : judge_built_with(user);
    if (!version_differs(version_cut(built, 1), object->identity.cuda))
        return;
    bool is_leftover = is_leftover_wheel(judge, object, built);
    if (is_leftover)
        severity = "note";
    int fields = row_text(soname_row(object->name), "first_cuda") ? 2 : 1;
    struct finding *finding = conclusions_add(
        judge->conclusions, severity_parse(severity), "library-version-mismatch", STAGE_RUN,
        KEY("major", object_label(user), built, library_key(object), object->identity.cuda),
        "%s was built with CUDA %s, but the %s that will load is for CUDA %s", object_label(user),
        built, describe_library(object), version_cut(object->identity.cuda, fields));
    judge_blame(judge, object, finding);
    describe_object(finding, object);
    finding_add_evidence(finding,
                         "both CUDA majors use the name %s, so the loader cannot tell them apart",
                         object_label(object));
    describe_copies(finding, object);
    finding->symptom = "it loads; calls can fail or crash, and it needs the libraries and driver "
                       "of its own CUDA major";
    if (is_leftover && object->package)
        VEC_PUSH(finding->package_needs,
                 (struct package_need){object->package->manager, object->package->name,
                                       .is_unwanted = true});
    VEC_EACH(copy, object->copies)
        if (!finding->fixes.count && !copy->problem &&
            version_agrees(version_cut(built, 1), copy->identity.cuda))
            search_path_use_copy(judge, finding, object, copy);
    if (!finding->fixes.count)
        install_advise(finding, object->name, built, NULL);
}

static void check_break(struct judge *judge, const struct object *user, const struct object *object)
{
    TABLE_EACH(row, "interface-breaks") {
        if (!object_is(object, row_text(row, "component")) || user->identity.component ||
            !judge_is_unblamed(judge, object) || !row_covers(row, object->identity.version) ||
            !object_dependency(user, row_text(row, "with")) ||
            object_dependency(user, row_text(row, "without")))
            continue;
        struct finding *finding =
            conclusions_add(judge->conclusions, SEVERITY_WARNING, "library-version-mismatch",
                            STAGE_RUN, KEY("interface", library_key(object), object_label(user)),
                            "%s will load, but %s looks built for %s", describe_library(object),
                            object_label(user), row_text(row, "built_for"));
        judge_blame(judge, object, finding);
        describe_object(finding, object);
        finding_add_evidence(finding, "%s links %s and not %s", object_label(user),
                             library_title(row_text(row, "with")),
                             library_title(row_text(row, "without")));
        describe_copies(finding, object);
        finding->symptom = str_format("it loads, since the soname did not change, and %s",
                                      row_text(row, "failure"));
        finding_add_advice(finding, KEY("interface"),
                           "use the release that it was built with, or port it to this one");
    }
}

void rules_sonames(struct judge *judge)
{
    VEC_EACH_POINTER(user, judge->process->objects)
        VEC_EACH(need, user->needs) {
            check_soname(judge, user, need);
            if (need->object->identity.component)
                check_break(judge, user, need->object);
        }
}

void rules_requirements(struct judge *judge)
{
    const char *processor = judge->process->processor;
    VEC_EACH_POINTER(object, judge->process->objects)
        TABLE_EACH(rule, "requirements")
            if (object_is(object, row_text(rule, "component")) &&
                row_covers(rule, object->identity.version) &&
                str_equal(str_or(row_text(rule, "machine"), processor), processor))
                check_requirement(judge, object, rule);
}

/* Packages ask only for the runtime's major, and their makers test them with the one that their
 * framework pins. A call that this runtime lacks would not bind. */
static bool are_installed_together(const struct judge *judge, const struct object *user,
                                   const struct object *runtime)
{
    const struct python_environment *python = judge->evidence->python;
    return module_family(python, user) && !judge_finding_for(judge, runtime) &&
           (python_relative(python, runtime->path) ||
            (str_equal(python->kind, "conda") && path_below(runtime->path, python->prefix)));
}

/* Every symbol can bind, and the runtime still be older than the code that nvcc made for it. */
static void check_runtime_age(struct judge *judge, const struct object *user,
                              const struct object *runtime)
{
    const char *built = version_cut(user->code.toolkit, 2);
    if (user->identity.component || !object_is(runtime, "cudart") ||
        !version_below(runtime->identity.version, built) ||
        are_installed_together(judge, user, runtime))
        return;
    struct finding *finding = judge_finding_for(judge, runtime);
    if (!finding) {
        finding = conclusions_add(
            judge->conclusions, SEVERITY_WARNING, "library-version-mismatch", STAGE_RUN,
            KEY("runtime", object_label(user), built, version_cut(runtime->identity.version, 2)),
            "%s was built with CUDA %s, but the runtime of CUDA %s will load", object_label(user),
            built, version_cut(runtime->identity.version, 2));
        judge_blame(judge, runtime, finding);
        describe_object(finding, runtime);
        describe_copies(finding, runtime);
        finding->symptom = "it loads; kernel launches and newer calls can fail, with errors such "
                           "as \"invalid device function\"";
        if (!search_path_use_better_copy(judge, finding, runtime, built))
            install_advise(finding, runtime->name, built, built);
    }
    finding_add_evidence(finding, "the GPU code in %s comes from nvcc %s", object_label(user),
                         user->code.toolkit);
}

void rules_built_with(struct judge *judge)
{
    VEC_EACH_POINTER(user, judge->process->objects)
        VEC_EACH(need, user->needs) {
            check_runtime_age(judge, user, need->object);
            check_major(judge, user, need->object);
        }
}
