/* What the rule families share while they judge one target. */
#pragma once

#include "evidence/evidence.h"

/* An object whose trouble a finding already explains; later rules add to it, not beside it. */
struct blame {
    const struct object *object;
    struct finding *finding;
};

typedef VEC(const struct gpu *) gpu_pointers;

struct judge {
    const struct evidence *evidence;
    const struct process_model *process; /* without the objects that are aside */
    const struct machine *machine;
    struct conclusions *conclusions;
    const struct process_model *whole;
    VEC(struct blame) blames;
    object_list explained; /* importers whose unbound symbols a finding covers */

    /* Set by rules_driver: what the libcuda that loads can do. NULL when unknown or unusable. */
    const char *driver, *driver_cuda;
    bool driver_is_down; /* a finding says that it cannot run this target */
    gpu_pointers failed_gpus;
    /* Set by rules_devices: the GPUs that the process will see. */
    gpu_pointers visible_gpus;
};

void judge_blame(struct judge *judge, const struct object *object, struct finding *finding);
struct finding *judge_finding_for(const struct judge *judge, const struct object *object);
/* A known library that loads, and that no finding has blamed yet. */
bool judge_is_sound(const struct judge *judge, const struct object *object);
const char *judge_variable(const struct judge *judge, const char *name);
/* The CUDA release that an object of the user's was built with, as far as it shows. */
const char *judge_built_with(const struct object *object);
/* The CUDA release whose driver an object needs. */
const char *judge_release_needed(const struct object *object);
/* The nearest object, from this one up, that is not NVIDIA's. */
const struct object *judge_user_of(const struct object *object);

/* The process uses the driver, and no run has shown that to go well. */
bool judge_weighs_driver(const struct judge *judge);
/* The first finding of this id above a note, or NULL. */
struct finding *judge_finding_of(const struct judge *judge, const char *id);
/* Python or a JVM, where every library is opened at run time. */
bool judge_is_hosted(const struct judge *judge);
/* Whether something is not at hand that the file above this object, or its dependencies, need. */
bool judge_lacks_a_dependency(const struct judge *judge, const struct object *object);

/* A finding for a driver that does not start. `api` is a word of driver-statuses.tsv. */
void host_report_status(struct judge *judge, const char *api, const char *call, int status);
/* Adds the known defects that these calls on this GPU may have met. False when there are none. */
bool defects_describe(struct finding *finding, const struct object *object, str_list calls, int sm,
                      const char *gpu_name);

/* The families for one process, which rules.c puts in order. */
void rules_replaced(struct judge *judge);
void rules_natives(struct judge *judge);
void rules_loaded_clashes(struct judge *judge);
void rules_extensions(struct judge *judge);
void rules_loading(struct judge *judge);
void rules_mpi(struct judge *judge);
void rules_transports(struct judge *judge);
void rules_plugins(struct judge *judge);
void rules_gpu_transfers(struct judge *judge);
void rules_origins(struct judge *judge);
void rules_sonames(struct judge *judge);
void rules_parts(struct judge *judge);
void rules_requirements(struct judge *judge);
void rules_symbols(struct judge *judge);
void rules_built_with(struct judge *judge);
void rules_shadowed_wheels(struct judge *judge);
void rules_capabilities(struct judge *judge);
void rules_host(struct judge *judge);
void rules_driver(struct judge *judge);
void rules_devices(struct judge *judge);
void rules_kernels(struct judge *judge);
void rules_defects(struct judge *judge);
void rules_coverage(struct judge *judge);
void rules_python_advice(struct judge *judge);

struct conclusions rules_class_path(const struct class_path *class_path);
/* The families for the whole target; `process` is NULL. */
void rules_python(struct judge *judge);
void rules_toolchain(struct judge *judge);
void rules_spelling(struct judge *judge);
void rules_linking(struct judge *judge);
/* For a run, last: they weigh what the others have found. */
void rules_job(struct judge *judge);
void rules_failed_calls(struct judge *judge);
void rules_output(struct judge *judge);
void rules_first_failure(struct judge *judge);
void rules_verification(struct judge *judge);
void rules_container(struct judge *judge);
void rules_requirements_of_image(struct judge *judge);
void rules_image_needs(struct judge *judge);
void rules_image_advice(struct judge *judge);
