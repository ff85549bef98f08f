/* The part of the snapshot format that holds what a program's own kernels did. */
#include "evidence/kernels.h"
#include "evidence/shapes.h"

static const struct field plan_fields[] = {
    {ONE(kernel_plan, verifies, FLAG)},
    {ONE(kernel_plan, scans, FLAG)},
    {ONE(kernel_plan, synchronizes, FLAG)},
    {ONE(kernel_plan, budget, NUMBER)},
    {ONE(kernel_plan, cuwhy, TEXT)},
    {ONE(kernel_plan, settings, TEXT)},
    {ONE(kernel_plan, command, TEXT)},
    {ONE(kernel_plan, sanitizer, TEXT)},
    {0},
};
const struct shape kernel_plan_shape = {sizeof(struct kernel_plan), plan_fields};

static const struct field difference_fields[] = {
    {ONE(result_difference, replays, NUMBER)},
    {ONE(result_difference, count, NUMBER)},
    {ONE(result_difference, is_estimate, FLAG)},
    {ONE(result_difference, is_reordered, FLAG)},
    {ONE(result_difference, largest, WORD)},
    {ONE(result_difference, scale, WORD)},
    {ONE(result_difference, first, WORD)},
    {ONE(result_difference, other, WORD)},
    {0},
};
static const struct shape difference_shape = {sizeof(struct result_difference), difference_fields};

static const struct field not_finite_fields[] = {
    {ONE(not_finite, value, CHOICE), .choices = "nan plus-infinity minus-infinity"},
    {ONE(not_finite, input_has_nan, FLAG)},
    {ONE(not_finite, input_has_plus, FLAG)},
    {ONE(not_finite, input_has_minus, FLAG)},
    {ONE(not_finite, looks_deliberate, FLAG)},
    {ONE(not_finite, is_in_backward, FLAG)},
    {ONE(not_finite, repeats, NUMBER)},
    {0},
};
static const struct shape not_finite_shape = {sizeof(struct not_finite), not_finite_fields};

static const struct field fault_fields[] = {
    {ONE(device_fault, status, NUMBER)},
    {LIST(device_fault, suspects, TEXT)},
    {ONE(device_fault, has_more_suspects, FLAG)},
    {ONE(device_fault, is_in_replay, FLAG)},
    {ONE(device_fault, has_line_information, FLAG)},
    {ONE(device_fault, was_dumped, FLAG)},
    {ONE(device_fault, device_file, TEXT)},
    {ONE(device_fault, assertion, TEXT)},
    {ONE(device_fault, device_line, NUMBER)},
    {0},
};
static const struct shape fault_shape = {sizeof(struct device_fault), fault_fields};

static const struct field incident_fields[] = {
    {ONE(incident, kind, CHOICE), .choices = "differs not-finite fault refused"},
    {ONE(incident, name, TEXT)},
    {ONE(incident, symbol, TEXT)},
    {ONE(incident, site, STRUCT), .shape = &site_shape},
    {ONE(incident, launch, NUMBER)},
    {ONE(incident, grid, WORD)},
    {ONE(incident, block, WORD)},
    {ONE(incident, shared_bytes, NUMBER)},
    {ONE(incident, argument, NUMBER)},
    {ONE(incident, type, WORD)},
    {ONE(incident, type_source, CHOICE), .choices = "guessed named declared"},
    {ONE(incident, difference, STRUCT), .shape = &difference_shape},
    {ONE(incident, not_finite, STRUCT), .shape = &not_finite_shape},
    {ONE(incident, fault, STRUCT), .shape = &fault_shape},
    {0},
};
static const struct shape incident_shape = {sizeof(struct incident), incident_fields};

static const struct field skipped_fields[] = {
    {ONE(skipped_kernel, name, TEXT), .is_required = true},
    {ONE(skipped_kernel, reason, WORD), .is_required = true},
    {0},
};
static const struct shape skipped_shape = {sizeof(struct skipped_kernel), skipped_fields};

static const struct field activity_fields[] = {
    {ONE(kernel_activity, launches, NUMBER)},
    {ONE(kernel_activity, checked_launches, NUMBER)},
    {ONE(kernel_activity, skipped_launches, NUMBER)},
    {ONE(kernel_activity, graph_launches, NUMBER)},
    {ONE(kernel_activity, unnamed_launches, NUMBER)},
    {LIST(kernel_activity, checked, TEXT)},
    {LIST(kernel_activity, skipped, STRUCT), .shape = &skipped_shape},
    {ONE(kernel_activity, scales_loss, FLAG)},
    {LIST(kernel_activity, incidents, STRUCT), .shape = &incident_shape},
    {0},
};
const struct shape kernel_activity_shape = {sizeof(struct kernel_activity), activity_fields,
                                            "kernel_activities"};
