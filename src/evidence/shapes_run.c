/* The part of the snapshot format that holds a run, and the clues in its output. */
#include "evidence/evidence.h"
#include "evidence/shapes.h"

static const struct field named_value_fields[] = {
    {ONE(named_value, name, WORD), .is_required = true},
    {ONE(named_value, text, TEXT), .is_required = true},
    {0},
};
static const struct shape named_value_shape = {sizeof(struct named_value), named_value_fields};

static const struct field clue_fields[] = {
    {ONE(clue, signature, WORD), .is_required = true},
    {LIST(clue, values, STRUCT), .shape = &named_value_shape},
    {ONE(clue, rank, NUMBER)},
    {ONE(clue, text, TEXT), .is_required = true},
    {ONE(clue, line, NUMBER)},
    {ONE(clue, last_line, NUMBER)},
    {ONE(clue, count, NUMBER)},
    {0},
};
const struct shape clue_shape = {sizeof(struct clue), clue_fields, "clue_records"};

static const struct field output_fields[] = {
    {LIST(log, clues, POINTER), .shape = &clue_shape, .is_required = true},
    {ONE(log, printed_by, TEXT)},
    {0},
};
static const struct shape output_shape = {sizeof(struct log), output_fields};

static const struct field failed_call_fields[] = {
    {ONE(failed_call, name, TEXT), .is_required = true},
    {ONE(failed_call, status, NUMBER)},
    {ONE(failed_call, caller, TEXT), .is_required = true},
    {ONE(failed_call, is_inner, FLAG)},
    {ONE(failed_call, is_question, FLAG)},
    {ONE(failed_call, is_after_fork, FLAG)},
    {ONE(failed_call, thread, NUMBER)},
    {ONE(failed_call, time, NUMBER)},
    {ONE(failed_call, times, NUMBER)},
    {LIST(failed_call, messages, TEXT)},
    {0},
};
static const struct shape failed_call_shape = {sizeof(struct failed_call), failed_call_fields};

static const struct field memory_use_fields[] = {
    {ONE(memory_use, uuid, TEXT), .is_required = true},
    {ONE(memory_use, health, POINTER), .shape = &gpu_health_shape, .is_required = true},
    {0},
};
static const struct shape memory_use_shape = {sizeof(struct memory_use), memory_use_fields};

static const struct field shortage_fields[] = {
    {ONE(shortage, call, TEXT), .is_required = true},
    {ONE(shortage, time, NUMBER)},
    {ONE(shortage, gpu, NUMBER)},
    {ONE(shortage, uuid, TEXT)},
    {ONE(shortage, asked, NUMBER)},
    {ONE(shortage, free, NUMBER)},
    {ONE(shortage, total, NUMBER)},
    {ONE(shortage, held, NUMBER)},
    {ONE(shortage, got, NUMBER)},
    {ONE(shortage, has_launched, FLAG)},
    {LIST(shortage, uses, STRUCT), .shape = &memory_use_shape},
    {ONE(shortage, uses_time, NUMBER)},
    {0},
};
static const struct shape shortage_shape = {sizeof(struct shortage), shortage_fields, "shortages"};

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
    {ONE(stack, site, STRUCT), .shape = &site_shape},
    {0},
};
static const struct shape stack_shape = {sizeof(struct stack), stack_fields};

static const struct field traced_process_fields[] = {
    {ONE(traced_process, pid, NUMBER)},
    {ONE(traced_process, parent, NUMBER)},
    {ONE(traced_process, program, TEXT), .is_required = true},
    {ONE(traced_process, host, TEXT), .is_required = true},
    {ONE(traced_process, untraced, TEXT)},
    {LIST(traced_process, cramped, TEXT)},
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
    {ONE(traced_process, shortage, POINTER), .shape = &shortage_shape},
    {LIST(traced_process, gpus, STRUCT), .shape = &gpu_use_shape},
    {ONE(traced_process, has_joined, FLAG)},
    {ONE(traced_process, joined_gpu, TEXT)},
    {ONE(traced_process, gpu_buffer_call, TEXT)},
    {ONE(traced_process, kernels, POINTER), .shape = &kernel_activity_shape},
    {ONE(traced_process, ending, CHOICE), .choices = "unknown exit signal none"},
    {ONE(traced_process, code, NUMBER)},
    {ONE(traced_process, end_time, NUMBER)},
    {ONE(traced_process, sought_driver_time, NUMBER)},
    {ONE(traced_process, mpi_call, TEXT)},
    {ONE(traced_process, still_ms, NUMBER)},
    {ONE(traced_process, is_idle, FLAG)},
    {ONE(traced_process, has_moved, FLAG)},
    {ONE(traced_process, is_suspended, FLAG)},
    {ONE(traced_process, may_use_gpu, FLAG)},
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
    {LIST(run, outputs, STRUCT), .shape = &output_shape},
    {ONE(run, kernel_plan, STRUCT), .shape = &kernel_plan_shape},
    {0},
};
const struct shape run_shape = {sizeof(struct run), run_fields, "runs"};
