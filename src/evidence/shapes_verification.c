/* The part of the snapshot format that holds the numerical tests. */
#include "evidence/shapes.h"
#include "evidence/verification.h"

static const struct field trial_fields[] = {
    {ONE(trial, name, TEXT), .is_required = true},
    {ONE(trial, layer, TEXT), .is_required = true},
    {ONE(trial, library, TEXT), .is_required = true},
    {ONE(trial, gpu, NUMBER)},
    {ONE(trial, end, CHOICE), .choices = "completed failed crashed hung skipped busy"},
    {ONE(trial, call, TEXT)},
    {ONE(trial, status, NUMBER)},
    {ONE(trial, problem, TEXT)},
    {ONE(trial, wrong, TEXT)},
    {ONE(trial, unsteady, TEXT)},
    {ONE(trial, error, TEXT)},
    {ONE(trial, allowed, TEXT)},
    {ONE(trial, is_rare, FLAG)},
    {ONE(trial, uses_tensor_cores, FLAG)},
    {0},
};
static const struct shape trial_shape = {sizeof(struct trial), trial_fields, "trial_records"};

static const struct field tested_gpu_fields[] = {
    {ONE(tested_gpu, number, NUMBER)},
    {ONE(tested_gpu, sm, NUMBER)},
    {ONE(tested_gpu, name, TEXT), .is_required = true},
    {0},
};
static const struct shape tested_gpu_shape = {sizeof(struct tested_gpu), tested_gpu_fields};

static const struct field soak_rate_fields[] = {
    {ONE(soak_rate, gpu, NUMBER)},
    {ONE(soak_rate, type, TEXT), .is_required = true},
    {ONE(soak_rate, products, NUMBER)},
    {ONE(soak_rate, gigaflops, NUMBER)},
    {ONE(soak_rate, side, NUMBER)},
    {ONE(soak_rate, depth, NUMBER)},
    {0},
};
static const struct shape soak_rate_shape = {sizeof(struct soak_rate), soak_rate_fields};

static const struct field verification_fields[] = {
    {ONE(verification, seed, NUMBER)},
    {ONE(verification, no_gpu, TEXT)},
    {LIST(verification, gpus, STRUCT), .shape = &tested_gpu_shape},
    {LIST(verification, trials, POINTER), .shape = &trial_shape},
    {LIST(verification, rates, STRUCT), .shape = &soak_rate_shape},
    {ONE(verification, soak_ms, NUMBER)},
    {0},
};
const struct shape verification_shape = {sizeof(struct verification), verification_fields,
                                         "verifications"};
