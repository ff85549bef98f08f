/* Decides what becomes of each launch: whether it is checked, waited for, or only remembered. */
#include "kernels.h"

static enum check_outcome refusal_of(const struct launch *launch)
{
    word context = 0;
    if (launch->kernel->refusal)
        return launch->kernel->refusal;
    if (regions_refusal())
        return regions_refusal();
    if (launch->is_cooperative)
        return SKIP_COOPERATIVE;
    if (launch->kernel->slow_serial)
        return SKIP_SLOW;
    if (quiet_has_captures())
        return SKIP_GRAPH;
    if (DRIVER(cuStreamGetCtx, launch->stream, W(&context)) || context != launch->context)
        return SKIP_UNKNOWN_MEMORY;
    return CHECK_DONE;
}

static enum check_outcome check_in_quiet(struct launch *launch)
{
    int status = quiet_begin();
    long start_time = time_us();
    enum check_outcome outcome = launch_outcome(launch, status);
    if (status == CUDA_NOT_READY)
        outcome = SKIP_BUSY;
    else if (quiet_has_captures())
        outcome = SKIP_GRAPH;
    if (!outcome) {
        history_settle(launch->context, 0, history_serial());
        workspace_make(launch->context);
        if (plan.scans)
            outcome = not_finite_check(launch);
        else
            outcome = replay_check(launch);
        replay_note_cost(time_us() - start_time);
    }
    quiet_end();
    return outcome;
}

static void check(struct launch *launch)
{
    struct kernel *kernel = launch->kernel;
    struct kernel_tally *own = &tally->kernels[kernel->number];
    code_examine(kernel, launch->handle);
    if (plan.scans && !not_finite_is_due(launch))
        return;
    if (!plan.scans && !replay_is_due(launch))
        return;
    enum check_outcome outcome = refusal_of(launch);
    if (!outcome)
        outcome = check_in_quiet(launch);
    own->is_checked |= !outcome;
    if (outcome && own->skip != SKIP_STUCK)
        own->skip = (uint8_t)outcome;
    tally->checked_launches += !outcome;
    tally->skipped_launches += outcome != CHECK_DONE;
}

/* Waiting gives a fault's place on the host too, but keeps the host and the GPU from working at
 * the same time. So after the first launches, the GPU only notes which have ended. */
static void verify(struct launch *launch, uint64_t count)
{
    bool is_waited_for =
        (!timing_takes_launch() && count <= SYNCHRONIZED_LAUNCHES) || plan.synchronizes;
    if (launch->kernel)
        check(launch);
    if (launch->is_made)
        return;
    launch_make(launch);
    if (launch->status)
        return;
    const struct kernel *kernel = launch->kernel;
    bool may_wait = kernel && (kernel->slow_serial || kernel->refusal == SKIP_PEERS);
    if (is_waited_for && !may_wait && !quiet_has_captures())
        launch_finish(launch);
    else
        history_mark(launch);
}

static void note_captured(const struct launch *launch)
{
    if (!launch->kernel)
        return;
    code_examine(launch->kernel, launch->handle);
    tally->kernels[launch->kernel->number].skip = SKIP_GRAPH;
}

static void report_refusal(const struct launch *launch)
{
    enum { MOST_REPORTS = 4 };
    static unsigned reports;
    if (!launch->kernel || write_count(W(launch->kernel) + (unsigned)launch->status) != 1 ||
        __atomic_add_fetch(&reports, 1, __ATOMIC_RELAXED) > MOST_REPORTS)
        return;
    struct question question = launch_question(launch, ASK_BAD_LAUNCH);
    question.status = launch->status;
    long socket = ask_begin(question);
    ask_name(socket, launch->kernel->name);
    ask_end(socket, &(struct answer){0}, NULL);
}

/* `run` has some tens of nanoseconds for a launch. */
static int remember(const struct call *call)
{
    struct kernel *kernel = code_kernel(launch_handle(call));
    int status = (int)call_make(call);
    if (!status && !quiet_is_capturing(launch_own_stream(call)))
        history_add(call, kernel, driver_context());
    if (!status && kernel)
        kernel->launches++;
    if (status && !driver_is_fault(status)) {
        struct launch launch = launch_read(call);
        launch.status = status;
        report_refusal(&launch);
    }
    return status;
}

int checks_pass_launch(const struct call *call)
{
    if (!plan.verifies)
        return remember(call);
    struct launch launch = launch_read(call);
    if (quiet_is_capturing(launch.stream)) {
        note_captured(&launch);
        launch.status = (int)call_make(call);
    } else {
        tally->graph_launches += call->event == LAUNCH_GRAPH;
        tally->unnamed_launches += call->event != LAUNCH_GRAPH && !launch.kernel;
        verify(&launch, __atomic_add_fetch(&tally->launches, 1, __ATOMIC_RELAXED));
    }
    if (launch.status == CUDA_OUT_OF_MEMORY && workspace_release(launch.context))
        launch_make(&launch);
    if (launch.fault)
        history_report_fault(launch.fault, &launch);
    else if (launch.status && !driver_is_fault(launch.status))
        report_refusal(&launch);
    return launch.status;
}
