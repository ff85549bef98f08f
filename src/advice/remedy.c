#include "advice/remedy.h"

#include <string.h>

#include "advice/owners.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/version.h"

static str_list library_path_without(const struct judge *judge, str_list folders)
{
    str_list kept = {0};
    str_list entries = library_path_split(judge_variable(judge, "LD_LIBRARY_PATH"));
    VEC_EACH_POINTER(entry, entries)
        if (!str_list_has(folders, environment_absolute(&judge->evidence->environment, entry)))
            VEC_PUSH(kept, entry);
    return kept;
}

void remedy_put_first(const struct judge *judge, struct finding *finding, str_list folders,
                      const struct object *object)
{
    str_list entries = {0};
    VEC_EACH_POINTER(folder, folders)
        VEC_PUSH(entries, folder);
    str_list rest = library_path_without(judge, folders);
    VEC_EACH_POINTER(entry, rest)
        VEC_PUSH(entries, entry);
    const char *link_flag = str_format("-Wl,-rpath,%s", escape_shell(str_join(folders, ":")));
    if (strpbrk(str_join(folders, ""), ":;")) {
        finding_add_fix(
            finding, NULL,
            "give %s a name without ':' or ';', which a search path cannot hold, and load from it",
            str_join_some(folders, 3));
        return;
    }
    if (judge->process->is_secure) {
        finding_add_fix(finding, NULL,
                        "the environment cannot change this search: link again with %s", link_flag);
        return;
    }
    finding_add_setting(finding, "LD_LIBRARY_PATH", str_join(entries, ":"),
                        str_format("load from %s", str_join_some(folders, 3)));
    const struct object *user = object->needed_by;
    if (user && user->via == VIA_TARGET && !judge_is_hosted(judge) && !object->by_dlopen &&
        !user->identity.component)
        finding_add_fix(finding, NULL, "or, to make it last, link %s with %s%s", object_label(user),
                        link_flag,
                        object->via == VIA_LIBRARY_PATH ? " -Wl,--disable-new-dtags" : "")
            ->is_lasting = true;
}

/* No setting of the loader changes which copy that is. */
static bool is_opened_by_path(const struct object *object)
{
    return object->via == VIA_OPENED_FIRST ||
           (object->via == VIA_PATH && object_is_opened_by_name(object));
}

void remedy_use_copy(const struct judge *judge, struct finding *finding,
                     const struct object *object, const struct copy *copy)
{
    const char *folder = path_folder(copy->path);
    const char *before = judge_variable(judge, "LD_PRELOAD");
    if (object->via == VIA_PRELOAD) {
        remedy_drop_folder(judge, finding, object);
    } else if (is_opened_by_path(object)) {
        finding_add_fix(finding, NULL,
                        "the program opens %s by its path, so replace that file's package",
                        object->path);
    } else if (object->via == VIA_PATH) {
        finding_add_fix(finding, NULL, "it is named by its path, so link again, against %s",
                        copy->path);
    } else if (object->via == VIA_RPATH && !judge->process->is_musl && !judge->process->is_secure) {
        bool can_preload = preloads_split(copy->path).count == 1;
        if (can_preload)
            finding_add_setting(finding, "LD_PRELOAD",
                                before && *before ? str_format("%s:%s", copy->path, before)
                                                  : copy->path,
                                "preload the right copy, since an RPATH beats LD_LIBRARY_PATH");
        finding_add_fix(finding, NULL, "%slink %s with -Wl,-rpath,%s before its present RPATH",
                        can_preload ? "or, to make it last, " : "", object_label(object->via_owner),
                        escape_shell(folder))
            ->is_lasting = true;
    } else {
        remedy_put_first(judge, finding, str_list_of(folder), object);
    }
}

const struct copy *remedy_better_copy(const struct object *object, const char *at_least)
{
    VEC_EACH(copy, object->copies)
        if (!copy->problem && copy->has_what_is_missing &&
            (!at_least || version_within(copy->identity.version, at_least, NULL)))
            return copy;
    return NULL;
}

bool remedy_use_better_copy(const struct judge *judge, struct finding *finding,
                            const struct object *object, const char *at_least)
{
    const struct copy *copy =
        is_opened_by_path(object) ? NULL : remedy_better_copy(object, at_least);
    if (copy)
        remedy_use_copy(judge, finding, object, copy);
    return copy != NULL;
}

static const struct copy *copy_in(const struct object *object, const char *folder)
{
    VEC_EACH(copy, object->copies)
        if (!copy->problem && !copy->identity.stub_symptom &&
            str_equal(path_folder(copy->path), folder))
            return copy;
    return NULL;
}

static bool holds_matched_set(object_list parts, const char *folder)
{
    const char *version = NULL;
    VEC_EACH_POINTER(part, parts) {
        const struct copy *copy = copy_in(part, folder);
        if (!copy && !str_equal(path_folder(part->path), folder))
            return false;
        const char *its_version = copy ? copy->identity.version : part->identity.version;
        if (version_differs(version, its_version))
            return false;
        version = version_newer(version, its_version);
    }
    return true;
}

bool remedy_use_matched_set(const struct judge *judge, struct finding *finding, object_list parts)
{
    str_list folders = {0};
    VEC_EACH_POINTER(part, parts)
        str_list_add_once(&folders, path_folder(part->path));
    VEC_EACH(copy, parts.items[0]->copies)
        str_list_add_once(&folders, path_folder(copy->path));
    VEC_EACH_POINTER(folder, folders) {
        if (finding->fixes.count || !holds_matched_set(parts, folder))
            continue;
        VEC_EACH_POINTER(part, parts)
            if (!finding->fixes.count && copy_in(part, folder))
                remedy_use_copy(judge, finding, part, copy_in(part, folder));
    }
    return finding->fixes.count;
}

static struct fix *set_or_unset(struct finding *finding, const char *name, str_list kept,
                                const char *text)
{
    return finding_add_setting(finding, name, library_path_join(kept), text);
}

static void drop_preload(const struct judge *judge, struct finding *finding,
                         const struct object *object)
{
    str_list entries = preloads_split(judge_variable(judge, "LD_PRELOAD"));
    str_list kept = str_list_without(entries, str_list_of(object->name));
    if (kept.count < entries.count)
        set_or_unset(finding, "LD_PRELOAD", kept, "stop preloading it");
    else
        finding_add_fix(finding, NULL, "remove %s from /etc/ld.so.preload", object->name);
}

static bool shares_its_folder(const struct judge *judge, const struct object *object)
{
    VEC_EACH_POINTER(other, judge->process->objects)
        if (other != object && other->state == OBJECT_LOADED && !other->identity.stub_symptom &&
            !other->identity.is_driver_part &&
            str_equal(path_folder(other->path), path_folder(object->path)))
            return true;
    return false;
}

struct fix *remedy_leave_out(const struct judge *judge, struct finding *finding, const char *folder)
{
    return set_or_unset(finding, "LD_LIBRARY_PATH",
                        library_path_without(judge, str_list_of(folder)),
                        str_format("take %s off the search path", folder));
}

void remedy_drop_folder(const struct judge *judge, struct finding *finding,
                        const struct object *object)
{
    const char *folder = object->path ? path_folder(object->path) : NULL;
    if (object->via == VIA_PRELOAD)
        drop_preload(judge, finding, object);
    else if (object->via == VIA_RUNTIME)
        finding_add_fix(finding, str_format("rm -rf %s/", escape_shell(folder)),
                        "take the compat libraries out of the image");
    else if (object->via != VIA_TARGET && shares_its_folder(judge, object))
        finding_add_fix(finding, str_format("rm %s", escape_shell(object->path)),
                        "remove this file alone, as other libraries load from its folder");
    else if (object->via == VIA_LIBRARY_PATH)
        remedy_leave_out(judge, finding, folder);
    else if (object->via_owner)
        finding_add_fix(finding, NULL,
                        "link %s without %s in its -rpath; -L alone is enough for linking",
                        object_label(object->via_owner), folder);
    else if (object->via == VIA_CACHE)
        finding_add_fix(finding, NULL,
                        "take %s out of /etc/ld.so.conf.d, or remove the file, then run ldconfig",
                        folder);
    else if (object->via != VIA_TARGET)
        finding_add_fix(finding, NULL, "remove %s", object->path);
}

void remedy_install(struct finding *finding, const char *soname, const char *cuda,
                    const char *at_least)
{
    provider_list providers = packages_providing(soname, cuda, at_least);
    providers = owners_put_first(providers, finding, soname, cuda, at_least);
    VEC_EACH(provider, providers) {
        /* Several libraries share one command for each package manager. */
        struct fix *fix = finding_add_fix(finding, NULL, "install with %s", provider->manager);
        fix->command = str_or(fix->command, provider->installer);
        fix_add_words(fix, provider->packages);
    }
}
