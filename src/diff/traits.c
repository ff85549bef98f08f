#include "diff/traits.h"

#include <string.h>

#include "base/path.h"
#include "base/pattern.h"
#include "facts/java.h"
#include "facts/libraries.h"
#include "facts/variables.h"
#include "judge/describe.h"

static void add(trait_list *traits, struct trait trait)
{
    if (!trait.value)
        return;
    VEC_EACH(known, *traits) {
        if (strcmp(known->what, trait.what) != 0)
            continue;
        /* The parts of one product, or two copies that different imports load. */
        str_list values = str_split(str_replace(known->value, " and ", "\n"), "\n");
        if (str_list_has(values, trait.value))
            return;
        VEC_PUSH(values, trait.value);
        str_list_sort(values);
        known->value = str_join(values, " and ");
        return;
    }
    VEC_PUSH(*traits, trait);
}

static const char *value_of(const struct object *object)
{
    if (object->state != OBJECT_LOADED)
        return object->state == OBJECT_MISSING ? "not found" : "damaged";
    if (object->identity.stub_symptom)
        return "a stub";
    if (object->identity.member.role == ROLE_MPI)
        return str_trim(str_format("%s %s", library_title(object_kind(object)),
                                   str_or(object->identity.version, "")));
    if (object->identity.version)
        return object->is_compat ? str_format("%s, a compat library", object->identity.version)
                                 : object->identity.version;
    return object->identity.component
               ? "an unknown version"
               : path_name(object->via == VIA_TARGET ? object->name : object->real_path);
}

static void add_object(trait_list *traits, const struct evidence *evidence,
                       const struct object *object)
{
    const char *component = object->identity.component;
    bool is_own_driver = object->identity.is_driver_part && !object->is_compat &&
                         !object->identity.stub_symptom &&
                         (object->state == OBJECT_LOADED
                              ? str_equal(object->identity.version, evidence->machine.driver)
                              : !evidence->machine.module_loaded);
    bool is_of_a_wheel =
        !component && evidence->python && python_relative(evidence->python, object->path);
    if (object->state == OBJECT_ASSUMED || is_own_driver || is_of_a_wheel)
        return;
    const char *stem = library_stem(object->name);
    const struct row *foreign = component ? NULL : table_match("stack-libraries", "pattern", stem);
    const char *what = component                                  ? library_title(component)
                       : object->identity.member.role == ROLE_MPI ? "MPI"
                       : object->identity.member.role == ROLE_CORE
                           ? library_title(object_kind(object))
                       : foreign ? str_format("%s (%s)", row_text(foreign, "title"), stem)
                                 : stem;
    struct trait trait = {
        what,
        value_of(object),
        object->identity.build_id,
        object->path ? str_format("%s, %s", object->path, object_reason(object)) : NULL,
        object->identity.is_driver_part ? "the driver's own" : "not loaded",
        component || foreign || !object_is_present(object) ? WEIGHT_LIBRARY : WEIGHT_SYSTEM};
    if (object->is_aside && !object->identity.member.family)
        trait.weight = WEIGHT_SYSTEM;
    /* Which lesser libraries load at all follows from the others, or from being two programs. */
    if (trait.weight == WEIGHT_SYSTEM && object->via != VIA_PRELOAD)
        trait.absent = NULL;
    if (object->package && trait.detail)
        trait.detail = str_format("%s; %s", trait.detail, package_describe(object->package));
    add(traits, trait);
    if (trait.weight == WEIGHT_LIBRARY)
        add(traits, (struct trait){str_format("origin of %s", what), package_id(object->package),
                                   .weight = WEIGHT_ORIGIN});
}

static const char *describe_gpus(const struct machine *machine)
{
    str_list names = {0};
    str_list counted = {0};
    VEC_EACH(gpu, machine->gpus)
        VEC_PUSH(names, str_format("%s%s",
                                   gpu->name ? gpu->name
                                   : gpu->sm ? str_format("sm_%d", gpu->sm)
                                             : "unknown model",
                                   gpu->off_the_bus ? " (off the bus)" : ""));
    str_list_sort(names);
    for (size_t first = 0, next = 0; first < names.count; first = next) {
        while (next < names.count && str_equal(names.items[next], names.items[first]))
            next++;
        VEC_PUSH(counted, str_format("%zu x %s", next - first, names.items[first]));
    }
    return counted.count ? str_join(counted, ", ") : "none";
}

static void add_machine(trait_list *traits, const struct machine *machine)
{
    const struct driver_answers *answers = &machine->answers;
    int status = answers->cuda_status >= 0 ? answers->cuda_status : answers->nvml_status;
    const char *driver =
        str_or(machine->driver, machine_has_driver(machine) ? "an unknown version" : "none");
    add(traits, (struct trait){"driver", driver, .weight = WEIGHT_DRIVER});
    add(traits, (struct trait){"the driver's state",
                               answers->hung ? "it does not answer"
                               : status > 0  ? str_format("it fails with error %d", status)
                               : status == 0 ? "it answers"
                                             : NULL,
                               .weight = WEIGHT_DRIVER});
    add(traits, (struct trait){"GPUs", describe_gpus(machine), .weight = WEIGHT_GPU});
}

/* Each node has its own GPUs' ids, and its own name. */
static const char *without_own_names(const char *value, const char *host)
{
    for (const char *id; (id = pattern_capture("(?:GPU|MIG)-[0-9a-f][0-9a-f-]+", value));)
        value = str_replace(value, id, "UUID");
    return host && strlen(host) > 3 ? str_replace(value, host, "HOST") : value;
}

static void add_settings(trait_list *traits, const struct evidence *evidence, str_list settings)
{
    VEC_EACH_POINTER(setting, settings) {
        enum variable_use use = variable_use(setting);
        if (use < VARIABLE_PRESENT)
            continue;
        const char *name = variable_name(setting);
        const char *value =
            use == VARIABLE_PRESENT
                ? "set"
                : without_own_names(environment_get(&evidence->environment, name), evidence->host);
        add(traits, (struct trait){name, *value ? value : "empty", .absent = "unset",
                                   .weight = WEIGHT_SETTING});
    }
}

static void add_tools(trait_list *traits, const struct toolchain *toolchain)
{
    const struct toolkit *active = toolchain->active;
    add(traits,
        (struct trait){"toolkit", active ? str_or(active->version, "an unknown version") : "none",
                       .detail = active ? active->folder : NULL, .weight = WEIGHT_TOOLS});
    add(traits,
        (struct trait){"compiler",
                       toolchain->compiler.path ? compiler_describe(&toolchain->compiler) : "none",
                       .weight = WEIGHT_TOOLS});
    add(traits, (struct trait){"glibc", toolchain->glibc, .weight = WEIGHT_TOOLS});
}

static void add_python(trait_list *traits, const struct python_environment *python)
{
    VEC_EACH(framework, python->frameworks) {
        const char *value = str_format("%s, %s%s", str_or(framework->version, "an unknown version"),
                                       framework->uses_cuda ? "for CUDA" : "without CUDA",
                                       framework->cuda ? str_format(" %s", framework->cuda) : "");
        add(traits,
            (struct trait){row_text(table_find("frameworks", "package", framework->name), "title"),
                           value, .absent = "not installed", .weight = WEIGHT_LIBRARY});
    }
    add(traits, (struct trait){"Python", python->version, .weight = WEIGHT_TOOLS});
}

static const char *describe_results(const struct verification *verification)
{
    str_list faults = {0};
    VEC_EACH_POINTER(test, verification->tests)
        if (gpu_test_is_bad(test))
            str_list_add_once(
                &faults,
                str_format("%s: %s%s", gpu_test_layer_title(test), gpu_test_result(test),
                           test->gpu == ALL_GPUS ? "" : str_format(" on GPU %d", test->gpu)));
    return faults.count                               ? str_join_some(faults, 4)
           : verification_is_incomplete(verification) ? "could not check"
                                                      : "right and repeatable";
}

trait_list traits_of(const struct evidence *evidence)
{
    trait_list traits = {0};
    if (evidence->verification)
        add(&traits, (struct trait){"numerical tests", describe_results(evidence->verification),
                                    .weight = WEIGHT_RESULT});
    if (evidence->python)
        add_python(&traits, evidence->python);
    VEC_EACH_POINTER(class_path, evidence->class_paths)
        VEC_EACH(artifact, class_path->artifacts)
            if (java_kind(artifact))
                add(&traits, (struct trait){
                                 artifact_describe(&(struct artifact){
                                     artifact->group, artifact->name, NULL, artifact->classifier}),
                                 artifact->version, .absent = "absent", .weight = WEIGHT_LIBRARY});
    object_list objects = evidence_objects(evidence);
    VEC_EACH_POINTER(object, objects)
        add_object(&traits, evidence, object);
    if (evidence->processes.count)
        add(&traits, (struct trait){"processor", evidence->processes.items[0]->processor,
                                    .weight = WEIGHT_PROCESSOR});
    if (!evidence->image || evidence->machine.given)
        add_machine(&traits, &evidence->machine);
    add_settings(&traits, evidence, evidence->environment.inherited);
    add_settings(&traits, evidence, evidence->environment.given);
    if (evidence->toolchain)
        add_tools(&traits, evidence->toolchain);
    return traits;
}
