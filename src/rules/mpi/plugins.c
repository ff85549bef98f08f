/* Plugins of UCX, UCC and Open MPI. Each is skipped silently when it cannot load. */
#include <fnmatch.h>

#include "advice/install.h"
#include "advice/search_path.h"
#include "base/path.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "rules/families.h"
#include "rules/mpi/plugins.h"
#include "rules/mpi/transports.h"

const struct row *plugin_row(const struct object *object)
{
    if (!object->path || !object->is_aside)
        return NULL;
    TABLE_EACH(row, "stack-plugins")
        if (fnmatch(row_text(row, "files"), path_name(object->path), 0) == 0)
            return row;
    return NULL;
}

const struct object *plugin_obstacle(const struct judge *judge, const struct object *plugin)
{
    object_list closure = object_closure(plugin);
    const struct object *driver = NULL;
    bool all_are_readable = true; /* a library that cannot be read may define any symbol */
    VEC_EACH_POINTER(object, closure) {
        all_are_readable &= object->state != OBJECT_ASSUMED;
        if (!object_is_present(object) && !object->identity.is_driver_part)
            return object;
        if (!object_is_present(object) || object->identity.stub_symptom)
            driver = object;
    }
    /* On a login node it is normal that the driver is absent. */
    if (driver) {
        bool is_fault = driver->identity.stub_symptom || machine_is_known(judge->machine) ||
                        judge->process->was_traced;
        return is_fault ? driver : NULL;
    }
    VEC_EACH_POINTER(object, closure)
        if (object->is_aside && ((all_are_readable && object->unbound.count) ||
                                 transports_unbound(object) || object->unmet_versions.count))
            return object;
    return NULL;
}

static const struct object *core_of(const struct judge *judge, const struct object *plugin)
{
    const struct object *core = NULL;
    VEC_EACH_POINTER(object, judge->whole->objects)
        if (object_is(object, object_kind(plugin)) && (!core || !core->identity.version))
            core = object;
    return core;
}

static bool is_of_another_release(const struct object *plugin, const struct object *core,
                                  const struct row *row)
{
    const char *from = row_text(row, "fits_from");
    const char *below = row_text(row, "fits_below");
    if (!core || (from && version_within(plugin->identity.version, from, below) &&
                  version_within(core->identity.version, from, below) && !plugin->unbound.count))
        return false;
    return version_differs(version_cut(plugin->identity.version, 2), core->identity.version) ||
           (object_is(core, "ucx") && transports_unbound(plugin));
}

static void report_release(struct judge *judge, struct object *plugin, const struct object *core,
                           const struct row *row)
{
    bool is_dropped = plugin_obstacle(judge, plugin);
    const char *id = is_dropped ? "plugin-not-loaded" : "library-mixed-releases";
    const char *release = "another release";
    if (plugin->identity.version)
        release = str_format("%s %s", library_title(object_kind(plugin)), plugin->identity.version);
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_WARNING, id, STAGE_RUN,
                        KEY(object_label(plugin), plugin->identity.version, library_key(core)),
                        "%s is from %s, and %s %s", object_label(plugin), release,
                        describe_library(core), is_dropped ? "will drop it" : "will load it");
    describe_pair(finding, core, plugin);
    if (transports_unbound(plugin))
        finding_add_evidence(finding, "it uses %s, which nothing that loads defines",
                             transports_unbound(plugin)->name);
    if (is_dropped)
        finding->symptom = str_format("no message, and %s is gone", row_text(row, "purpose"));
    else
        finding->symptom = "every symbol binds, and a transfer can then crash";
    finding_add_advice(
        finding, KEY("one-install", object_kind(plugin), path_name(path_folder(plugin->path))),
        "take the libraries of %s and its %s folder from one install",
        library_title(object_kind(plugin)), path_name(path_folder(plugin->path)));
    judge_blame(judge, core, finding);
}

static const char *explain_obstacle(const struct object *obstacle)
{
    if (obstacle->identity.stub_symptom)
        return str_format("its %s is a stub", object_label(obstacle));
    if (obstacle->state == OBJECT_CORRUPT)
        return str_format("%s is damaged", object_label(obstacle));
    if (obstacle->state == OBJECT_MISSING)
        return str_format("%s is not found", object_label(obstacle));
    const char *name;
    if (transports_unbound(obstacle))
        name = transports_unbound(obstacle)->name;
    else if (obstacle->unbound.count)
        name = obstacle->unbound.items[0].name;
    else
        name = obstacle->unmet_versions.items[0].name;
    return str_format("%s is not defined", name);
}

static const char *own_cuda_major(const struct judge *judge)
{
    VEC_EACH_POINTER(object, judge->process->objects)
        if (!object_kind(object) && judge_built_with(object))
            return version_cut(judge_built_with(object), 1);
    const struct object *runtime = process_find(judge->process, "cudart");
    return runtime ? version_cut(runtime->identity.version, 1) : NULL;
}

static const char *other_major(const struct judge *judge, const struct object *runtime)
{
    if (!object_is(runtime, "cudart"))
        return NULL;
    const char *major = version_cut(library_suffix(runtime->name), 1);
    return version_differs(major, own_cuda_major(judge)) ? major : NULL;
}

static void report_dropped(struct judge *judge, const struct object *plugin,
                           const struct object *obstacle, const struct row *row)
{
    struct finding *finding = judge_finding_for(judge, obstacle);
    if (finding || (obstacle->identity.is_driver_part && judge->driver_is_down)) {
        if (finding)
            finding_add_evidence(finding, "%s, %s, fails for that too", object_label(plugin),
                                 row_text(row, "purpose"));
        return;
    }
    bool is_required = row_is(row, "needed", "cuda");
    const char *id = obstacle->identity.stub_symptom ? "library-is-stub" : "plugin-not-loaded";
    finding = conclusions_add(
        judge->conclusions, is_required ? SEVERITY_WARNING : SEVERITY_NOTE, id, STAGE_RUN,
        KEY(row_text(row, "purpose"), object_label(obstacle), key_of_number(obstacle->state)),
        "%s will not work: %s", row_text(row, "purpose"), explain_obstacle(obstacle));
    judge_blame(judge, obstacle, finding);
    describe_object(finding, plugin);
    const char *major = other_major(judge, obstacle);
    if (major)
        finding_add_evidence(finding, "it is built for CUDA %s, and the program for CUDA %s", major,
                             own_cuda_major(judge));
    describe_copies(finding, obstacle);
    if (is_required)
        finding->symptom =
            "no message at the start; a call with a device pointer then crashes or fails";
    else
        finding->symptom = "no message; another way is used, which can be slower";
    if (major)
        finding_add_advice(finding, KEY("build", object_kind(plugin), own_cuda_major(judge)),
                           "use a build of %s for CUDA %s",
                           library_title(str_or(object_kind(plugin), "it")), own_cuda_major(judge));
    if (obstacle->identity.stub_symptom)
        search_path_drop_folder(judge, finding, obstacle);
    else if (obstacle->identity.is_driver_part)
        finding_add_advice(
            finding, KEY("driver"),
            "run it where NVIDIA's driver is installed, or passed into the container");
    else if (obstacle->state == OBJECT_MISSING &&
             !search_path_use_better_copy(judge, finding, obstacle, NULL))
        install_advise(finding, obstacle->name, major, NULL);
    finding_add_action(finding, action_run(RUN_INSPECTS, row_text(row, "to_see")),
                       "have the library say what it drops")
        ->role = FIX_INSPECT;
}

/* Two runtimes in one process do work, as long as the driver serves both. */
static void check_runtime(struct judge *judge, const struct object *plugin, const struct row *row)
{
    object_list closure = object_closure(plugin);
    VEC_EACH_POINTER(runtime, closure) {
        const char *major = other_major(judge, runtime);
        if (!major || judge_finding_for(judge, runtime))
            continue;
        bool is_too_new = version_below(judge->driver_cuda, major);
        const char *limit = "";
        if (is_too_new)
            limit = str_format("; the driver stops at %s", judge->driver_cuda);
        struct finding *finding =
            conclusions_add(judge->conclusions, is_too_new ? SEVERITY_WARNING : SEVERITY_NOTE,
                            "library-version-mismatch", STAGE_RUN,
                            KEY(row_text(row, "purpose"), major, own_cuda_major(judge)),
                            "%s is built for CUDA %s, and the program for CUDA %s%s",
                            row_text(row, "purpose"), major, own_cuda_major(judge), limit);
        judge_blame(judge, runtime, finding);
        describe_object(finding, plugin);
        describe_object(finding, runtime);
        finding->symptom = "a second CUDA runtime loads, and needs a driver for its own release";
        finding_add_advice(finding, KEY("build", object_kind(plugin), own_cuda_major(judge)),
                           "use a build of %s for CUDA %s",
                           library_title(str_or(object_kind(plugin), "it")), own_cuda_major(judge));
    }
}

static void check_plugin(struct judge *judge, struct object *plugin, const struct row *row)
{
    const struct object *core = core_of(judge, plugin);
    const struct object *obstacle = plugin_obstacle(judge, plugin);
    bool uses_cuda = process_uses_cuda(judge->process);
    const struct object *ucx = process_find(judge->whole, "ucx");
    if ((core && judge_finding_for(judge, core)) ||
        (ucx && judge_finding_for(judge, ucx) && transports_unbound(plugin)))
        return;
    if (is_of_another_release(plugin, core, row) && (uses_cuda || !obstacle))
        report_release(judge, plugin, core, row);
    else if (obstacle && uses_cuda && !row_is(row, "needed", "carrier"))
        report_dropped(judge, plugin, obstacle, row);
    else if (!obstacle && uses_cuda)
        check_runtime(judge, plugin, row);
}

void rules_plugins(struct judge *judge)
{
    /* Those that GPU memory depends on come first, and so name the finding. */
    for (int is_required = 1; is_required >= 0; is_required--)
        VEC_EACH_POINTER(object, judge->whole->objects)
            if (plugin_row(object) && row_is(plugin_row(object), "needed", "cuda") == is_required)
                check_plugin(judge, object, plugin_row(object));
}
