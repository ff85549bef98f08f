/* The part of the snapshot format that holds a run, and the findings and fixes that it keeps. */
#include "evidence/evidence.h"
#include "evidence/shapes.h"

static const struct field alternative_fields[] = {
    {ONE(alternative, id, TEXT), .is_required = true},
    {ONE(alternative, text, TEXT), .is_required = true},
    {0},
};
static const struct shape alternative_shape = {sizeof(struct alternative), alternative_fields};

static const struct field finding_fields[] = {
    {ONE(finding, id, TEXT), .is_required = true},
    {ONE(finding, severity, CHOICE), .choices = severities, .is_required = true},
    {ONE(finding, title, TEXT), .is_required = true},
    {LIST(finding, evidence, TEXT), .is_required = true},
    {ONE(finding, symptom, TEXT)},
    {LIST(finding, fixes, STRUCT), .shape = &fix_shape},
    {ONE(finding, line, NUMBER)},
    {ONE(finding, count, NUMBER)},
    {LIST(finding, alternatives, STRUCT), .shape = &alternative_shape},
    {0},
};
static const struct shape finding_shape = {sizeof(struct finding), finding_fields,
                                           "finding_records"};

static const struct field failed_call_fields[] = {
    {ONE(failed_call, name, TEXT), .is_required = true},
    {ONE(failed_call, status, NUMBER)},
    {ONE(failed_call, caller, TEXT), .is_required = true},
    {ONE(failed_call, is_inner, FLAG)},
    {ONE(failed_call, is_question, FLAG)},
    {ONE(failed_call, thread, NUMBER)},
    {ONE(failed_call, time, NUMBER)},
    {ONE(failed_call, times, NUMBER)},
    {LIST(failed_call, messages, TEXT)},
    {0},
};
static const struct shape failed_call_shape = {sizeof(struct failed_call), failed_call_fields};

static const struct field gpu_use_fields[] = {
    {ONE(gpu_use, thread, NUMBER)},
    {ONE(gpu_use, number, NUMBER)},
    {ONE(gpu_use, uuid, TEXT)},
    {0},
};
static const struct shape gpu_use_shape = {sizeof(struct gpu_use), gpu_use_fields};

static const struct field stack_fields[] = {
    {ONE(stack, thread, NUMBER)},
    {ONE(stack, thread_count, NUMBER)},
    {LIST(stack, frames, TEXT), .is_required = true},
    {0},
};
static const struct shape stack_shape = {sizeof(struct stack), stack_fields};

static const struct field traced_process_fields[] = {
    {ONE(traced_process, pid, NUMBER)},
    {ONE(traced_process, parent, NUMBER)},
    {ONE(traced_process, program, TEXT), .is_required = true},
    {ONE(traced_process, host, TEXT), .is_required = true},
    {ONE(traced_process, untraced, TEXT)},
    {ONE_AS("image", traced_process, model, POINTER), .shape = &process_model_shape},
    {ONE(traced_process, rank, NUMBER)},
    {ONE(traced_process, rank_count, NUMBER)},
    {ONE(traced_process, launcher, TEXT)},
    {ONE(traced_process, job, NUMBER)},
    {ONE(traced_process, is_the_rank, FLAG)},
    {ONE(traced_process, mpi_rank, NUMBER)},
    {ONE(traced_process, mpi_rank_count, NUMBER)},
    {ONE(traced_process, phase, CHOICE),
     .choices = "unused starting started finishing finished aborted"},
    {ONE(traced_process, phase_time, NUMBER)},
    {ONE(traced_process, abort_code, NUMBER)},
    {LIST(traced_process, failures, STRUCT), .shape = &failed_call_shape},
    {LIST(traced_process, gpus, STRUCT), .shape = &gpu_use_shape},
    {ONE(traced_process, has_joined, FLAG)},
    {ONE(traced_process, joined_gpu, TEXT)},
    {ONE(traced_process, gpu_buffer_call, TEXT)},
    {ONE(traced_process, ending, CHOICE), .choices = "unknown exit signal none"},
    {ONE(traced_process, code, NUMBER)},
    {ONE(traced_process, end_time, NUMBER)},
    {ONE(traced_process, mpi_call, TEXT)},
    {ONE(traced_process, still_ms, NUMBER)},
    {ONE(traced_process, is_idle, FLAG)},
    {LIST(traced_process, stacks, STRUCT), .shape = &stack_shape},
    {ONE(traced_process, stack_problem, TEXT)},
    {0},
};
static const struct shape traced_process_shape = {sizeof(struct traced_process),
                                                  traced_process_fields, "traced_processes"};

static const struct field run_fields[] = {
    {ONE(run, outcome, CHOICE), .choices = "exit signal timeout silent interrupted"},
    {ONE(run, code, NUMBER)},
    {ONE(run, started, NUMBER)},
    {ONE(run, ended, NUMBER)},
    {ONE(run, limit_ms, NUMBER)},
    {LIST(run, processes, POINTER), .shape = &traced_process_shape},
    {ONE(run, folded_count, NUMBER)},
    {ONE(run, part_count, NUMBER)},
    {LIST(run, output_findings, POINTER), .shape = &finding_shape},
    {0},
};
const struct shape run_shape = {sizeof(struct run), run_fields, "runs"};
