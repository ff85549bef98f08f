#include "advice/kernels.h"

#include "advice/rebuild.h"
#include "base/version.h"
#include "facts/gpus.h"
#include "facts/libraries.h"

static void describe_toolkit(struct finding *finding, const char *built_with, int sm)
{
    const char *first = row_text(gpu_architecture(sm), "first_toolkit");
    const char *last = row_text(gpu_architecture(sm), "last_toolkit");
    if (version_below(built_with, first))
        finding_add_evidence(finding, "sm_%d needs CUDA %s or later; it was built with %s", sm,
                             first, built_with);
    else if (version_below(last, built_with))
        finding_add_evidence(finding, "sm_%d needs CUDA %s or older; it was built with %s", sm,
                             last, built_with);
}

void kernels_advise_rebuild(struct finding *finding, const struct object *object, gpu_pointers gpus)
{
    str_list numbers = {0};
    VEC_EACH_POINTER(gpu, gpus) {
        describe_toolkit(finding, object->code.toolkit, gpu->sm);
        str_list_add_once(&numbers, str_format("%d", gpu->sm));
    }
    struct rebuild rebuild = {object, KEY("gencode", key_of_list(numbers))};
    VEC_EACH_POINTER(number, numbers) {
        VEC_PUSH(rebuild.flags, "-gencode");
        VEC_PUSH(rebuild.flags, str_format("arch=compute_%s,code=sm_%s", number, number));
    }
    rebuild.how = str_format("it, adding %s (CMake: add %s to CMAKE_CUDA_ARCHITECTURES)",
                             str_join(rebuild.flags, " "), str_join(numbers, ";"));
    rebuild.goal = str_format("has code for sm_%s", str_join(numbers, " and sm_"));
    rebuild_advise(finding, rebuild);
}

void kernels_advise_older(struct finding *finding, object_list libraries, int sm)
{
    const struct row *architecture = gpu_architecture(sm);
    const char *last = row_text(architecture, "last_toolkit");
    str_list needs = {0};
    str_list topic = str_list_of(str_or(row_text(architecture, "family"), ""));
    VEC_EACH_POINTER(object, libraries) {
        const char *component = object->identity.component;
        const char *dropped = gpu_dropped_by(component, sm);
        if (version_below(last, object->identity.cuda)) {
            str_list_add_once(&needs, str_format("a build for CUDA %s or older", last));
            str_list_add_once(&topic, last);
        }
        if (dropped) {
            str_list_add_once(&needs,
                              str_format("%s older than %s", library_title(component), dropped));
            str_list_add_once(&topic, component);
        }
    }
    if (!needs.count)
        VEC_PUSH(needs, "older libraries");
    finding_add_advice(finding, KEY("older", key_of_list(topic)), "for %s GPUs, use %s",
                       str_or(row_text(architecture, "family"), "such"), str_join_some(needs, 4));
}
