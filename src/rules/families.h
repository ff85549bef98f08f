/* The families of rules. rules.c puts them in order. */
#pragma once

#include "judge/judge.h"

/* The families for one process. */
void rules_replaced(struct judge *judge);
void rules_natives(struct judge *judge);
void rules_loaded_clashes(struct judge *judge);
void rules_variants(struct judge *judge);
void rules_extensions(struct judge *judge);
void rules_optional_modules(struct judge *judge);
void rules_loading(struct judge *judge);
void rules_opened(struct judge *judge);
void rules_mpi(struct judge *judge);
void rules_transports(struct judge *judge);
void rules_plugins(struct judge *judge);
void rules_gpu_transfers(struct judge *judge);
void rules_origins(struct judge *judge);
void rules_sonames(struct judge *judge);
void rules_parts(struct judge *judge);
void rules_requirements(struct judge *judge);
void rules_minimums(struct judge *judge);
void rules_numpy(struct judge *judge);
void rules_symbols(struct judge *judge);
void rules_runtime_headers(struct judge *judge);
void rules_built_with(struct judge *judge);
void rules_shadowed_wheels(struct judge *judge);
void rules_capabilities(struct judge *judge);
void rules_host(struct judge *judge);
void rules_driver(struct judge *judge);
void rules_devices(struct judge *judge);
void rules_health(struct judge *judge);
void rules_kernels(struct judge *judge);
void rules_defects(struct judge *judge);
void rules_coverage(struct judge *judge);

struct conclusions rules_class_path(const struct class_path *class_path);
/* The families for the whole target; `process` is NULL. */
void rules_script(struct judge *judge);
void rules_python(struct judge *judge);
void rules_unmet_requirements(struct judge *judge);
void rules_listing(struct judge *judge);
void rules_dockerfile(struct judge *judge);
/* These two take in the earlier findings that they explain. */
void rules_damaged_packages(struct judge *judge);
void rules_hidden_packages(struct judge *judge);
void rules_toolchain(struct judge *judge);
/* The part of that which weighs one toolkit against the compiler, glibc and the machine. */
void rules_active_toolkit(struct judge *judge);
void rules_run_time_builds(struct judge *judge);
void rules_build_folder(struct judge *judge);
void rules_shell_script(struct judge *judge);
void rules_spelling(struct judge *judge);
void rules_linking(struct judge *judge);
/* For --pid: where a running job is. */
void rules_look(struct judge *judge);
/* For a run, last: they weigh what the others have found. */
void rules_job(struct judge *judge);
void rules_fork(struct judge *judge);
void rules_kernel_faults(struct judge *judge);
void rules_unrepeatable_kernels(struct judge *judge);
void rules_not_finite(struct judge *judge);
void rules_kernel_coverage(struct judge *judge);
void rules_failed_calls(struct judge *judge);
void rules_output(struct judge *judge);
void rules_tracing(struct judge *judge);
void rules_unused_gpu(struct judge *judge);
void rules_first_failure(struct judge *judge);
void rules_verification(struct judge *judge);
void rules_rates(struct judge *judge);
void rules_container(struct judge *judge);
void rules_requirements_of_image(struct judge *judge);
void rules_image_needs(struct judge *judge);
void rules_image_entry(struct judge *judge);
