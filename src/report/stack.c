#include "report/stack.h"

#include "diagnose/target.h"
#include "facts/libraries.h"
#include "report/text.h"

static enum layer_kind layer_of_object(const struct object *object)
{
    if (object->identity.is_driver_part)
        return LAYER_DRIVER;
    if (str_equal(object->identity.component, "cudart"))
        return LAYER_RUNTIME;
    return LAYER_LIBRARIES;
}

static enum layer_kind layer_of_finding(const struct finding *finding)
{
    static const char *const names[] = {"program", "libraries", "runtime", "driver", "gpu"};
    const struct row *row = table_match("stack-layers", "pattern", finding->id);
    const struct object *blamed = finding->objects.count ? finding->objects.items[0] : NULL;
    if (finding->culprit == CULPRIT_CARD)
        return LAYER_GPU;
    if (finding->culprit == CULPRIT_DRIVER || finding->culprit == CULPRIT_DRIVER_OR_CARD)
        return LAYER_DRIVER;
    if (blamed && row_is(row, "by_file", "yes"))
        return blamed->via == VIA_TARGET ? LAYER_PROGRAM : layer_of_object(blamed);
    enum layer_kind kind = LAYER_GPU;
    while (kind && !row_is(row, "layer", names[kind]))
        kind--;
    return kind;
}

static enum severity blame_on(const struct conclusions *conclusions, const struct object *object)
{
    VEC_EACH_POINTER(finding, conclusions->findings)
        VEC_EACH_POINTER(faulty, finding->objects)
            if (finding->severity > SEVERITY_NOTE &&
                str_equal(object_path_or_name(faulty), object_path_or_name(object)))
                return finding->severity;
    return SEVERITY_QUIET;
}

static void add_part(struct layer *layer, struct part part)
{
    VEC_EACH(known, layer->parts)
        if (str_equal(known->name, part.name) && str_equal(known->detail, part.detail)) {
            known->severity = severity_higher(known->severity, part.severity);
            return;
        }
    VEC_PUSH(layer->parts, part);
}

static void add_object(struct layer *layers, const struct object *object, enum severity blame)
{
    const char *kind = object_is(object, object_kind(object)) ? object_kind(object) : NULL;
    const char *detail = text_version(object);
    if (!object->path)
        detail = "not found";
    else if (object->state == OBJECT_CORRUPT)
        detail = "cannot be loaded";
    if (object->code.static_cudart && !kind)
        add_part(&layers[LAYER_RUNTIME],
                 (struct part){library_title("cudart"),
                               str_format("%s, linked statically", object->code.static_cudart)});
    if (object->via == VIA_TARGET && !kind)
        return;
    if (blame || (kind && object->state == OBJECT_LOADED && !object->is_aside))
        add_part(&layers[layer_of_object(object)],
                 (struct part){kind ? library_title(kind) : object_label(object), detail, blame});
    else if (object->state == OBJECT_LOADED)
        layers[LAYER_LIBRARIES].unnamed++;
}

static void add_program(struct layer *layer, const struct evidence *evidence)
{
    const char *code = NULL;
    if (target_kind_of(evidence)->is_one_program)
        code = gpu_code_describe(&evidence->processes.items[0]->objects.items[0]->code);
    if (evidence->target && !evidence->log)
        add_part(layer, (struct part){evidence->target, str_or(code, "")});
    for (size_t i = 0; evidence->python && i < evidence->python->frameworks.count; i++) {
        const struct framework *framework = &evidence->python->frameworks.items[i];
        add_part(layer, (struct part){framework->name, str_or(framework->version, "")});
    }
}

static void add_machine(struct layer *layers, const struct diagnosis *diagnosis)
{
    const struct machine *machine = &diagnosis->evidence.machine;
    if (machine->driver) {
        struct part part = {machine->given ? "given driver" : "kernel module", machine->driver};
        if (machine->max_cuda)
            part.detail = str_format("%s, for CUDA up to %s", machine->driver, machine->max_cuda);
        add_part(&layers[LAYER_DRIVER], part);
    }
    VEC_EACH(verdict, diagnosis->conclusions.verdicts)
        add_part(&layers[LAYER_GPU], (struct part){verdict->gpu, verdict->text, verdict->severity});
    VEC_EACH(gpu, machine->gpus)
        if (!diagnosis->conclusions.verdicts.count)
            add_part(&layers[LAYER_GPU], (struct part){gpu_label(machine, gpu), ""});
}

void stack_lay_out(const struct diagnosis *diagnosis, struct layer layers[LAYER_COUNT])
{
    const struct evidence *evidence = &diagnosis->evidence;
    static const struct layer empty[] = {{"Program", "none was named"},
                                         {"Libraries", "none load"},
                                         {"Runtime", "none loads"},
                                         {"Driver", "none is known"},
                                         {"GPU", "none is known"}};
    for (size_t i = 0; i < LAYER_COUNT; i++) {
        layers[i] = empty[i];
        if (evidence->log && !evidence->processes.count)
            layers[i].when_empty = "not examined";
    }
    add_program(&layers[LAYER_PROGRAM], evidence);
    object_list objects = evidence_objects(evidence);
    VEC_EACH_POINTER(object, objects)
        add_object(layers, object, blame_on(&diagnosis->conclusions, object));
    add_machine(layers, diagnosis);
    VEC_EACH_POINTER(finding, diagnosis->conclusions.findings)
        if (finding->severity > SEVERITY_NOTE)
            VEC_PUSH(layers[layer_of_finding(finding)].findings, finding);
}
