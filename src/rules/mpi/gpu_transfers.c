/* Whether MPI, and the libraries under CAL, can be given GPU memory. */
#include "base/pattern.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "rules/families.h"
#include "rules/mpi/plugins.h"

struct awareness {
    enum { AWARE, UNAWARE, SWITCHED_OFF } kind;
    const char *why;      /* "is built without CUDA" */
    const char *variable; /* the one that switches it on */
};

static bool has_cuda(const struct judge *judge, const char *family)
{
    VEC_EACH_POINTER(object, judge->whole->objects)
        if (str_equal(object->identity.member.family, family) && object->identity.member.has_cuda)
            return true;
    return false;
}

static bool is_on(const struct judge *judge, const char *variable)
{
    return pattern_matches("^(?i)([1-9]|yes|on|true|enable)", judge_variable(judge, variable));
}

static struct awareness find_awareness(const struct judge *judge)
{
    const struct object *mpi = process_mpi(judge->process);
    const char *variable = mpi->identity.member.cuda_switch;
    if (!has_cuda(judge, object_kind(mpi))) {
        if (object_is(mpi, "cray-mpich"))
            return (struct awareness){UNAWARE, "is linked without libmpi_gtl_cuda"};
        return (struct awareness){UNAWARE, "is built without CUDA"};
    }
    if (variable && !is_on(judge, variable))
        return (struct awareness){
            SWITCHED_OFF, str_format("has CUDA support, which is off until %s is set", variable),
            variable};
    if (judge->process->cuda_turned_off_in)
        return (struct awareness){
            SWITCHED_OFF,
            str_format("has CUDA support, which %s turns off", judge->process->cuda_turned_off_in),
            "OMPI_MCA_opal_cuda_support"};
    VEC_EACH_POINTER(plugin, judge->whole->objects)
        if (row_is(plugin_row(plugin), "needed", "cuda") &&
            !str_equal(object_kind(plugin), "ucc") && plugin_obstacle(judge, plugin))
            return (struct awareness){UNAWARE, str_format("cannot load %s", object_label(plugin))};
    return (struct awareness){AWARE};
}

static void advise(struct finding *finding, struct awareness awareness)
{
    finding->symptom =
        "a call with a device pointer crashes with \"Invalid permissions\" or \"Bad address\"";
    if (awareness.kind == SWITCHED_OFF)
        finding_add_setting(finding, awareness.variable, "1",
                            "to pass device pointers to MPI, switch it on");
    else
        finding_add_advice(
            finding, KEY("host-memory"),
            "copy buffers to the host before MPI calls, or use an MPI and a UCX built with CUDA");
}

static void check_mpi(struct judge *judge, const struct object *mpi)
{
    struct awareness awareness = find_awareness(judge);
    const char *variable = mpi->identity.member.cuda_switch;
    bool lacks_library =
        awareness.kind == UNAWARE && object_is(mpi, "cray-mpich") && is_on(judge, variable);
    /* A run shows whether GPU memory was passed, and a plugin that fails has its own finding. */
    if (!lacks_library && (awareness.kind == AWARE || judge->process->was_traced ||
                           !process_uses_cuda(judge->process) ||
                           (awareness.kind == UNAWARE && has_cuda(judge, object_kind(mpi)))))
        return;
    const char *effect = "so it can send only host memory";
    if (lacks_library)
        effect = str_format("but %s is set", variable);
    struct finding *finding = conclusions_add(
        judge->conclusions, lacks_library ? SEVERITY_ERROR : SEVERITY_NOTE, "mpi-not-cuda-aware",
        STAGE_RUN,
        KEY(library_key(mpi), key_of_number(awareness.kind), key_of_number(lacks_library)),
        "%s %s, %s", describe_library(mpi), awareness.why, effect);
    describe_object(finding, mpi);
    if (!lacks_library) {
        advise(finding, awareness);
        return;
    }
    finding->symptom =
        "MPI_Init stops with \"GPU_SUPPORT_ENABLED is requested, but GTL library is not linked\"";
    finding_add_advice(
        finding, NULL,
        "link it again with the craype-accel module loaded, which adds -lmpi_gtl_cuda");
    finding_add_setting(finding, variable, NULL,
                        "or, if it passes only host memory, stop asking for it")
        ->role = FIX_WORKAROUND;
}

static void check_buffers(struct judge *judge, const struct object *mpi)
{
    struct awareness awareness = find_awareness(judge);
    const struct run *run = judge->evidence->run;
    VEC_EACH_POINTER(process, run->processes) {
        const char *call = process->gpu_buffer_call;
        bool has_crashed = process->ending == ENDING_SIGNAL && traced_has_failed(process) &&
                           str_equal(process->mpi_call, call);
        if (process->model != judge->whole || !call ||
            (!has_crashed && (awareness.kind == AWARE || !run_has_failed(run))))
            continue;
        struct finding *finding = conclusions_add(
            judge->conclusions, awareness.kind == AWARE ? SEVERITY_WARNING : SEVERITY_ERROR,
            "mpi-not-cuda-aware", STAGE_RUN, KEY(call, library_key(mpi)),
            "%s was given GPU memory, and %s %s", call, describe_library(mpi),
            str_or(awareness.why, "crashed on it, though it is built with CUDA"));
        describe_object(finding, mpi);
        const char *crash = "";
        if (has_crashed)
            crash = str_format(", and %s in that call",
                               ending_describe(process->ending, process->code));
        finding_add_evidence(finding, "%s passed a device pointer%s", traced_label(process), crash);
        advise(finding, awareness);
        return;
    }
}

/* CAL sends GPU memory through both UCC and UCX. */
static void check_under_cal(struct judge *judge, const char *family)
{
    const struct object *core = process_find(judge->whole, family);
    if (!core || has_cuda(judge, family) || judge_finding_for(judge, core))
        return;
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_WARNING, "mpi-not-cuda-aware", STAGE_RUN,
        KEY("cal", library_key(core)), "CAL needs a %s built with CUDA, and %s has no CUDA plugin",
        library_title(family), describe_library(core));
    describe_object(finding, core);
    finding->symptom = "calls on more than one rank fail or hang";
    finding_add_advice(finding, KEY("with-cuda", family),
                       "use the %s of HPC-X, or one built --with-cuda", library_title(family));
}

void rules_gpu_transfers(struct judge *judge)
{
    const struct object *mpi = process_mpi(judge->process);
    if (mpi && !judge_finding_for(judge, mpi))
        check_mpi(judge, mpi);
    if (mpi && judge->evidence->run)
        check_buffers(judge, mpi);
    /* In a run, plugins load only once the program gets that far. */
    if (process_find(judge->process, "cal") && !judge->process->was_traced) {
        check_under_cal(judge, "ucc");
        check_under_cal(judge, "ucx");
    }
}
