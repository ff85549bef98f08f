/* UCX keeps one soname through all its releases, so the loader mixes them silently. */
#include "rules/mpi/transports.h"

#include "advice/search_path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "rules/families.h"

const struct unbound_symbol *transports_unbound(const struct object *object)
{
    VEC_EACH(symbol, object->unbound)
        if (pattern_matches("^uc[pstm]_", symbol->name))
            return symbol;
    return NULL;
}

static object_list core_parts(const struct judge *judge)
{
    object_list parts = {0};
    VEC_EACH_POINTER(object, judge->whole->objects)
        if (object_is(object, "ucx") && (!object->is_aside || !process_find(judge->process, "ucx")))
            VEC_PUSH(parts, object);
    return parts;
}

static void add_symbol(struct judge *judge, struct finding *finding, struct object *user)
{
    const struct unbound_symbol *symbol = transports_unbound(user);
    VEC_PUSH(judge->explained, user);
    finding_add_evidence(finding, "%s uses %s, which no part that loads defines",
                         object_label(user), symbol->name);
    finding->symptom = str_format("\"symbol lookup error: undefined symbol: %s\"", symbol->name);
}

static struct finding *check_core(struct judge *judge, object_list parts)
{
    bool is_broken = false;
    str_list versions = {0};
    VEC_EACH_POINTER(part, parts) {
        is_broken |= transports_unbound(part) && !judge_lacks_a_dependency(judge, part);
        str_list_add_once(&versions, version_cut(part->identity.version, 2));
    }
    if (!is_broken && versions.count < 2)
        return NULL;
    enum severity severity = SEVERITY_WARNING;
    if (is_broken && !parts.items[0]->is_aside)
        severity = SEVERITY_ERROR;
    const char *list = versions.count > 1 ? str_format(": %s", str_join_some(versions, 4)) : "";
    struct finding *finding = conclusions_add(
        judge->conclusions, severity, "library-mixed-releases", STAGE_RUN,
        KEY("ucx", key_of_list(versions)), "the parts of UCX come from different releases%s", list);
    describe_objects(finding, parts);
    finding->symptom = "it loads; transfers can crash, since the parts share private structures";
    VEC_EACH_POINTER(part, parts)
        judge_blame(judge, part, finding);
    if (!search_path_use_matched_set(judge, finding, parts))
        finding_add_advice(finding, KEY("one-package", "ucx"),
                           "take all of UCX from one install, and keep its files in one folder");
    return finding;
}

static struct finding *report_too_old(struct judge *judge, struct object *user, object_list parts,
                                      enum severity severity)
{
    const char *built = user->identity.member.built_with_ucx;
    const struct object *ucx = parts.items[0];
    VEC_EACH_POINTER(part, parts)
        if (!ucx->identity.version)
            ucx = part;
    bool is_plugin = user->identity.member.role == ROLE_PLUGIN;
    const char *name = is_plugin ? library_title(object_kind(user)) : describe_library(user);
    const char *key =
        KEY("ucx", is_plugin ? object_kind(user) : library_key(user), built, library_key(ucx));
    const char *wanted = built ? str_format("UCX %s", built) : "another UCX";
    struct finding *finding = conclusions_add(
        judge->conclusions, severity, "library-version-mismatch", STAGE_RUN, key,
        "%s was built with %s, but %s will load", name, wanted, describe_library(ucx));
    object_list shown = {0};
    VEC_PUSH(shown, user);
    VEC_PUSH(shown, (struct object *)ucx);
    describe_objects(finding, shown);
    describe_copies(finding, ucx);
    finding->symptom = "UCX warns \"UCP API version is incompatible\", and newer features can fail";
    VEC_EACH_POINTER(part, parts)
        judge_blame(judge, part, finding);
    VEC_EACH(copy, ucx->copies)
        if (!finding->fixes.count && !copy->problem &&
            version_below(ucx->identity.version, copy->identity.version) &&
            !version_below(copy->identity.version, built))
            search_path_use_copy(judge, finding, ucx, copy);
    const char *at_least = built ? str_format(", %s or later", built) : "";
    finding_add_advice(finding, KEY("ucx", built), "use the UCX that it was built with%s",
                       at_least);
    return finding;
}

void rules_transports(struct judge *judge)
{
    object_list parts = core_parts(judge);
    if (!parts.count)
        return;
    struct finding *finding = check_core(judge, parts);
    VEC_EACH_POINTER(user, judge->process->objects) {
        if (!transports_unbound(user) || judge_lacks_a_dependency(judge, user))
            continue;
        if (!finding)
            finding = report_too_old(judge, user, parts, SEVERITY_ERROR);
        add_symbol(judge, finding, user);
    }
    VEC_EACH_POINTER(user, judge->whole->objects)
        VEC_EACH_POINTER(part, parts)
            if (!finding &&
                version_below(part->identity.version, user->identity.member.built_with_ucx))
                finding = report_too_old(judge, user, parts, SEVERITY_WARNING);
}
