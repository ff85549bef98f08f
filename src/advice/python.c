#include "advice/python.h"

#include <string.h>

#include "base/escape.h"
#include "base/version.h"
#include "facts/table.h"
#include "rules/families.h"

const char *python_advice_reinstall(const struct python_environment *python,
                                    const struct package *package)
{
    const char *pin =
        package->version ? str_format("%s==%s", package->name, package->version) : package->name;
    if (str_equal(package->manager, "conda"))
        return str_format("conda install -p %s --force-reinstall %s", escape_shell(python->prefix),
                          escape_shell(pin));
    return str_format("%s --force-reinstall --no-deps %s", python_pip(python, "install"),
                      escape_shell(pin));
}

static bool build_fits(const struct machine *machine, const struct row *build)
{
    VEC_EACH(gpu, machine->gpus)
        if (gpu->sm &&
            (gpu->sm < row_number(build, "min_sm") || gpu->sm > row_number(build, "max_sm")))
            return false;
    return !version_below(version_cut(machine->max_cuda, 1), row_text(build, "cuda"));
}

struct fix *python_advice_build(const struct judge *judge, struct finding *finding,
                                const struct framework *framework)
{
    const struct row *record = table_find("frameworks", "package", framework->name);
    TABLE_EACH(build, "python-builds") {
        if (!row_is(build, "package", framework->name) || !build_fits(judge->machine, build) ||
            version_agrees(row_text(build, "cuda"), framework->cuda))
            continue;
        const struct python_environment *python = judge->evidence->python;
        const char *command =
            str_format("%s %s", python_pip(python, "install"), row_text(build, "install"));
        /* Wheels of different names would write over each other. */
        if (framework->wheel && row_is(build, "replaces", "yes"))
            command = str_format("%s %s && %s", python_pip(python, "uninstall"),
                                 escape_shell(framework->wheel), command);
        return finding_add_fix(finding, command, "install %s's build for CUDA %s",
                               row_text(record, "title"), row_text(build, "cuda"));
    }
    return NULL;
}

/* pip becomes this environment's own, and the package managers that do not reach it are dropped. */
static void fit_installers(const struct python_environment *python, struct finding *finding)
{
    bool has_pip = false;
    size_t kept = 0;
    VEC_EACH(fix, finding->fixes)
        has_pip |= str_starts(fix->command, "pip install ");
    VEC_EACH(fix, finding->fixes) {
        bool is_system =
            str_starts(fix->command, "sudo apt") || str_starts(fix->command, "sudo dnf");
        if (str_starts(fix->command, "pip install "))
            fix->command = str_format("%s%s", python_pip(python, "install"),
                                      fix->command + strlen("pip install"));
        else if (has_pip && (is_system ? !str_equal(python->kind, "system")
                                       : str_starts(fix->command, "conda ") &&
                                             !str_equal(python->kind, "conda")))
            continue;
        finding->fixes.items[kept++] = *fix;
    }
    finding->fixes.count = kept;
}

static bool is_about_the_build(const struct finding *finding, const struct framework *framework)
{
    if (!str_equal(finding->id, "no-kernel-image") && !str_equal(finding->id, "driver-too-old"))
        return false;
    VEC_EACH_POINTER(line, finding->evidence)
        if (str_contains(line, str_format("%s/", framework->folder)) ||
            str_contains(line, "/nvidia/"))
            return true;
    return false;
}

void rules_python_advice(struct judge *judge)
{
    const struct python_environment *python = judge->evidence->python;
    if (!python || str_equal(python->kind, "wheel"))
        return;
    VEC_EACH(blame, judge->blames) {
        const struct package *lost_from = blame->object->lost_from;
        const struct package *package = lost_from ? lost_from : blame->object->package;
        if (!package || (object_is_present(blame->object) && !lost_from) ||
            (!str_equal(package->manager, "pip") && !str_equal(package->manager, "conda")))
            continue;
        if (!blame->object->path || lost_from)
            finding_add_evidence(blame->finding,
                                 "the record of %s lists it, but it is gone: uninstalling a wheel "
                                 "removes the files that it shared with another",
                                 package->name);
        finding_prefer_fix(blame->finding,
                           finding_add_fix(blame->finding, python_advice_reinstall(python, package),
                                           "install %s again", package->name));
    }
    const struct framework *framework = python_framework(python, judge->process->framework);
    const char *wrong_build = NULL; /* the id that shows it; its extensions then share the cause */
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        fit_installers(python, finding);
        if (framework && is_about_the_build(finding, framework))
            wrong_build = finding->id;
        struct fix *fix = framework && str_equal(finding->id, wrong_build)
                              ? python_advice_build(judge, finding, framework)
                              : NULL;
        if (fix)
            finding_prefer_fix(finding, fix);
    }
}
