#include "advice/python.h"

#include <string.h>

#include "base/path.h"
#include "base/version.h"
#include "facts/packages.h"
#include "facts/table.h"

struct action python_reinstall(const struct python_environment *python,
                               const struct package *package)
{
    bool is_conda = str_equal(package->manager, "conda");
    struct action action =
        action_install(is_conda ? "conda" : "pip", NULL,
                       (struct package_spec){package->name, .exact = package->version});
    action.options = INSTALL_AGAIN;
    if (is_conda)
        action.prefix = python->prefix;
    else
        action.options |= INSTALL_NO_DEPENDENCIES;
    return action;
}

static bool build_fits(const struct machine *machine, const struct row *build)
{
    VEC_EACH(gpu, machine->gpus)
        if (gpu->sm &&
            (gpu->sm < row_number(build, "min_sm") || gpu->sm > row_number(build, "max_sm")))
            return false;
    return !version_below(version_cut(machine->max_cuda, 1), row_text(build, "cuda"));
}

struct fix *python_advise_build(const struct judge *judge, struct finding *finding,
                                const struct framework *framework)
{
    const struct row *record = table_find("frameworks", "package", framework->name);
    TABLE_EACH(build, "python-builds") {
        if (!row_is(build, "package", framework->name) || !build_fits(judge->machine, build) ||
            version_agrees(row_text(build, "cuda"), framework->cuda))
            continue;
        action_list actions = {0};
        /* Wheels of different names would overwrite each other. */
        if (framework->wheel && row_is(build, "replaces", "yes"))
            VEC_PUSH(actions, action_uninstall("pip", framework->wheel));
        struct action install = packages_install("pip", row_text(build, "install"));
        install.repository = row_text(build, "index");
        install.options = install_options_parse(row_text(build, "option"));
        VEC_PUSH(actions, install);
        struct fix *fix = finding_add_actions(finding, actions, "install %s's build for CUDA %s",
                                              row_text(record, "title"), row_text(build, "cuda"));
        fix->role = FIX_PREFERRED;
        return fix;
    }
    return NULL;
}

const char *python_package_name(const struct judge *judge, const struct object *module)
{
    if (module->package)
        return module->package->name;
    const char *relative = python_relative(judge->evidence->python, module->path);
    if (relative)
        return str_slice(relative, strcspn(relative, "/."));
    return object_label(module);
}

void python_advise_rebuild(const struct judge *judge, struct finding *finding,
                           const struct object *module, const char *host)
{
    const char *name = python_package_name(judge, module);
    finding_add_advice(finding, KEY("release", name),
                       "install the release of %s that was made for %s", name, host);
    if (!module->package || !str_equal(module->package->manager, "pip"))
        return;
    struct action install = action_install("pip", NULL, (struct package_spec){name});
    install.options = INSTALL_AGAIN | INSTALL_NO_DEPENDENCIES | INSTALL_FROM_SOURCE;
    finding_add_action(finding, install, "or, if it has a source package, build it here")->role =
        FIX_REBUILD;
}

/* Whether an object is the framework's own, or from one of the NVIDIA wheels that it requires. */
static bool comes_with(const struct python_environment *python, const struct framework *framework,
                       object_refs objects)
{
    VEC_EACH_POINTER(object, objects)
        if (object->path && (path_below(object->path, framework->folder) ||
                             str_starts(python_relative(python, object->path), "nvidia/")))
            return true;
    return false;
}

static void advise_other_build(const struct judge *judge)
{
    const struct python_environment *python = judge->evidence->python;
    const struct framework *framework = python_framework(python, judge->process->framework);
    if (!framework)
        return;
    /* The id of the finding that shows a wrong build. Later findings with that id, such as those of
     * extensions, have the same cause. */
    const char *wrong_build = NULL;
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        bool may_show =
            str_equal(finding->id, "no-kernel-image") || str_equal(finding->id, "driver-too-old");
        if (may_show && (comes_with(python, framework, finding->objects) ||
                         comes_with(python, framework, finding->related)))
            wrong_build = finding->id;
        if (str_equal(finding->id, wrong_build))
            python_advise_build(judge, finding, framework);
    }
}

static void advise_repair(const struct python_environment *python, const struct blame *blame)
{
    const struct object *object = blame->object;
    const struct package *package = object->lost_from ? object->lost_from : object->package;
    if (!package || (object_is_present(object) && !object->lost_from) ||
        (!str_equal(package->manager, "pip") && !str_equal(package->manager, "conda")))
        return;
    if (!object->path || object->lost_from)
        finding_add_evidence(blame->finding,
                             "the record of %s lists it, but it is gone: uninstalling a wheel "
                             "removes the files that it shared with another",
                             package->name);
    struct fix *fix = finding_add_action(blame->finding, python_reinstall(python, package),
                                         "install %s again", package->name);
    fix->role = FIX_REPAIR;
    if (fix_install(fix)->packages.count > 1)
        fix->text = "install the damaged packages again";
}

void python_advise(struct judge *judge)
{
    const struct python_environment *python = judge->evidence->python;
    if (!python || str_equal(python->kind, "wheel"))
        return;
    VEC_EACH(blame, judge->blames)
        advise_repair(python, blame);
    advise_other_build(judge);
}
