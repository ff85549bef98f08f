#include "rules/rules.h"

#include "base/arena.h"
#include "rules/families.h"
#include "rules/merge.h"

static struct conclusions judge_process(const struct evidence *evidence,
                                        const struct process_model *process)
{
    static void (*const families[])(struct judge *) = {
        rules_replaced,        rules_natives,      rules_loaded_clashes, rules_extensions,
        rules_loading,         rules_mpi,          rules_transports,     rules_sonames,
        rules_parts,           rules_requirements, rules_symbols,        rules_built_with,
        rules_shadowed_wheels, rules_capabilities, rules_host,           rules_driver,
        rules_devices,         rules_kernels,      rules_plugins,        rules_gpu_transfers,
        rules_origins,         rules_defects,      rules_coverage,       rules_python_advice,
    };
    struct conclusions conclusions = {0};
    struct judge judge = {evidence, process_essential(process),
                          process->machine ? process->machine : &evidence->machine, &conclusions,
                          process};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        families[i](&judge);
    conclusions_sort(&conclusions);
    return conclusions;
}

void rules_take_proofs(const struct evidence *evidence, struct conclusions *conclusions)
{
    VEC_EACH(proof, evidence->proofs)
        VEC_EACH_POINTER(finding, conclusions->findings)
            if (finding->severity > SEVERITY_NOTE && !finding_proven_fix(finding) &&
                str_equal(finding_subject(finding), proof->subject)) {
                finding_take_proof(finding, proof);
                break;
            }
}

struct conclusions rules_apply(const struct evidence *evidence)
{
    struct merger merger = {0};
    struct conclusions at_start = {0};
    rules_requirements_of_image(&(struct judge){evidence, NULL, &evidence->machine, &at_start});
    merger_add(&merger, &at_start, ARENA_NEW(struct process_model));
    VEC_EACH_POINTER(class_path, evidence->class_paths) {
        struct conclusions own = rules_class_path(class_path);
        merger_add(&merger, &own, ARENA_NEW(struct process_model));
    }
    VEC_EACH_POINTER(process, evidence->processes) {
        struct conclusions own = judge_process(evidence, process);
        merger_add(&merger, &own, process);
    }
    struct conclusions conclusions = merger_finish(&merger);
    struct judge judge = {evidence, NULL, &evidence->machine, &conclusions};
    rules_python(&judge);
    if (!evidence->verification)
        rules_toolchain(&judge);
    rules_spelling(&judge);
    rules_linking(&judge);
    rules_container(&judge);
    rules_image_needs(&judge);
    rules_image_advice(&judge);
    if (evidence->run) {
        rules_job(&judge);
        rules_failed_calls(&judge);
        rules_output(&judge);
        rules_first_failure(&judge);
    }
    if (evidence->verification)
        rules_verification(&judge);
    VEC_EACH(gap, evidence->gaps)
        VEC_PUSH(conclusions.unchecked, *gap);
    conclusions_sort(&conclusions);
    rules_take_proofs(evidence, &conclusions);
    return conclusions;
}
