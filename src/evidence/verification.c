#include "evidence/verification.h"

bool trial_is_own(const struct trial *trial)
{
    return str_equal(trial->layer, "driver") || str_equal(trial->layer, "memory") ||
           str_equal(trial->layer, "kernels");
}

bool trial_is_bad(const struct trial *trial)
{
    return trial->wrong || trial->unsteady ||
           (trial->end >= TRIAL_FAILED && trial->end <= TRIAL_HUNG);
}

bool trial_has_passed(const struct trial *trial)
{
    return trial->end == TRIAL_COMPLETED && !trial_is_bad(trial);
}

const char *trial_result(const struct trial *trial)
{
    static const char *const names[] = {"passed", "failed", "crashed", "hung", "skipped", "busy"};
    return trial->wrong ? "wrong" : trial->unsteady ? "unrepeatable" : names[trial->end];
}

const struct tested_gpu *verification_gpu(const struct verification *verification, int number)
{
    VEC_EACH(gpu, verification->gpus)
        if (gpu->number == number)
            return gpu;
    return NULL;
}

bool verification_is_incomplete(const struct verification *verification)
{
    bool has_computed = false;
    VEC_EACH_POINTER(trial, verification->trials) {
        if (trial->end == TRIAL_BUSY)
            return true;
        has_computed |= trial->end == TRIAL_COMPLETED && !str_equal(trial->layer, "driver");
    }
    return !has_computed;
}
