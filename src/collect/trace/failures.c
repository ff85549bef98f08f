#include "collect/trace/failures.h"

#include "base/path.h"
#include "base/pattern.h"
#include "facts/libraries.h"

/* A runtime's call fails this soon after the driver's call inside it. */
enum { SAME_EVENT_US = 200000, NCCL_CUDA_ERROR = 1, NOT_INITIALIZED = 3 };

static const struct row *expectation_of(const struct failed_call *call)
{
    TABLE_EACH(row, "expected-failures")
        if (row_admits(row, "call", call->name) &&
            row_admits(row, "status", str_format("%d", call->status)) &&
            row_admits(row, "caller", call->caller))
            return row;
    return NULL;
}

static bool is_within(const struct failed_call *inner, const struct failed_call *outer)
{
    return inner->thread == outer->thread && outer->time - inner->time < SAME_EVENT_US &&
           str_starts(outer->name, "cuda") &&
           (str_starts(inner->caller, "libcudart") ||
            (!inner->times && str_equal(inner->name, outer->name)));
}

void failures_add(struct driver_log *log, struct traced_process *process, struct failed_call call)
{
    /* NCCL asks the driver about kernels that it can do without. */
    bool is_nccl_own = str_starts(call.name, "nccl") && call.status != NCCL_CUDA_ERROR;
    if (log->thread == call.thread && call.time - log->time < SAME_EVENT_US && !is_nccl_own)
        call.messages = log->messages;
    log->messages = (str_list){0};
    call.is_inner =
        library_by_name(call.caller) || table_match("families", "name", library_stem(call.caller));
    if (process->failures.count && is_within(VEC_LAST(process->failures), &call)) {
        if (!call.messages.count)
            call.messages = VEC_LAST(process->failures)->messages;
        process->failures.count--;
    }
    VEC_EACH(known, process->failures)
        if (str_equal(known->name, call.name) && known->status == call.status &&
            str_equal(known->caller, call.caller)) {
            known->times = call.times > known->times ? call.times : known->times + 1;
            return;
        }
    const struct row *expected = expectation_of(&call);
    call.is_question = expected;
    if ((!expected || row_text(expected, "counts")) && process->failures.count < MOST_FAILURES)
        VEC_PUSH(process->failures, call);
}

void failures_add_message(struct driver_log *log, struct traced_process *process,
                          const char *message, int thread, long time)
{
    const struct row *implied = table_match("driver-messages", "pattern", message);
    if (log->thread != thread || time - log->time > SAME_EVENT_US || implied)
        log->messages = (str_list){0};
    log->thread = thread;
    log->time = time;
    if (!str_starts(message, "Returning "))
        VEC_PUSH(log->messages, message);
    if (implied && process->program)
        failures_add(log, process,
                     (struct failed_call){row_text(implied, "call"), row_number(implied, "status"),
                                          path_name(process->program), .thread = thread,
                                          .time = time});
}

bool failures_is_unready(const struct failed_call *call)
{
    return call->status == NOT_INITIALIZED && pattern_matches("^cu(da)?[A-Z]", call->name) &&
           !table_match("families", "name", library_stem(call->caller));
}

void failures_blame_fork(struct traced_process *process, struct failed_call first)
{
    bool has_one = false;
    VEC_EACH(call, process->failures) {
        call->is_after_fork = failures_is_unready(call);
        has_one |= call->is_after_fork;
    }
    first.is_after_fork = first.is_question = true;
    if (!has_one)
        VEC_PUSH(process->failures, first);
}
