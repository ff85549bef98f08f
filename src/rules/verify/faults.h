/* Groups the failed tests of `verify` by cause, and locates each: in a library, the driver or a
 * card. */
#pragma once

#include "judge/judge.h"

enum certainty { SURE, VERY_LIKELY, LIKELY, UNSURE, NOT_LOCATED };

/* The failed tests that have one cause. */
struct test_fault {
    const struct gpu_test *first;
    const struct object *library; /* NULL if the snapshot lacks it */
    gpu_test_list tests;
    str_list gpus; /* their numbers */

    enum fault_place culprit;
    enum certainty certainty;
    const char *culprit_text, *reason;
    const struct finding *cause; /* what the files already show */
};
typedef VEC(struct test_fault *) test_fault_list;

/* Adds a failed test to the fault that explains it, or to a new one. */
void test_faults_add(test_fault_list *faults, const struct evidence *evidence,
                     struct gpu_test *test);
/* Sets the culprit, with its certainty and the reason. */
void test_fault_locate(const struct judge *judge, struct test_fault *fault);
/* "GPU 0 (NVIDIA A100)", or "GPUs 0, 1". */
const char *test_faults_name_gpus(const struct verification *verification, str_list numbers);
