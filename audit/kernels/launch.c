/* One launch: its arguments, and the program's own call. */
#include "kernels.h"

/* CUlaunchConfig and CUlaunchAttribute */
struct configuration {
    struct launch_shape shape;
    word stream;
    const struct attribute {
        uint32_t id, padding, value[16];
    } * attributes;
    unsigned attribute_count;
};

word launch_stream(const struct call *call, word stream)
{
    if (stream)
        return stream;
    if (call->is_per_thread)
        return PER_THREAD_STREAM;
    return LEGACY_STREAM;
}

static const struct configuration *configuration_of(const struct call *call)
{
    static const struct configuration none;
    if (!call_argument(call, 0))
        return &none;
    return system_pointer(call_argument(call, 0));
}

word launch_handle(const struct call *call)
{
    if (call->event == LAUNCH_GRAPH)
        return 0;
    return call_argument(call, call->event == LAUNCH_CONFIGURED);
}

word launch_own_stream(const struct call *call)
{
    if (call->event == LAUNCH_GRAPH)
        return launch_stream(call, call_argument(call, 1));
    if (call->event == LAUNCH_CONFIGURED)
        return launch_stream(call, configuration_of(call)->stream);
    return launch_stream(call, call_argument(call, 8));
}

static void read_configured(struct launch *launch, const struct call *call)
{
    enum { COOPERATIVE = 2 };
    const struct configuration *configuration = configuration_of(call);
    launch->shape = configuration->shape;
    for (unsigned i = 0; configuration->attributes && i < configuration->attribute_count; i++)
        launch->is_cooperative |=
            configuration->attributes[i].id == COOPERATIVE && configuration->attributes[i].value[0];
    launch->parameters = call_argument(call, 2);
    launch->extra = call_argument(call, 3);
}

static void read_plain(struct launch *launch, const struct call *call)
{
    for (size_t i = 0; i < 3; i++) {
        launch->shape.grid[i] = (uint32_t)call_argument(call, 1 + i);
        launch->shape.block[i] = (uint32_t)call_argument(call, 4 + i);
    }
    launch->shape.shared = (uint32_t)call_argument(call, 7);
    launch->parameters = call_argument(call, 9);
    launch->is_cooperative = call->event == LAUNCH_COOPERATIVE;
    if (!launch->is_cooperative)
        launch->extra = call_argument(call, 10);
}

struct launch launch_read(const struct call *call)
{
    struct launch launch = {call, code_kernel(launch_handle(call)), launch_handle(call),
                            launch_own_stream(call), driver_context()};
    if (call->event == LAUNCH_CONFIGURED)
        read_configured(&launch, call);
    else if (call->event != LAUNCH_GRAPH)
        read_plain(&launch, call);
    if (launch.kernel)
        launch.number = ++launch.kernel->launches;
    return launch;
}

struct question launch_question(const struct launch *launch, enum question_kind kind)
{
    struct question question = {kind, .launch = launch->number, .shape = launch->shape};
    if (launch->kernel)
        question.kernel = launch->kernel->number;
    return question;
}

void launch_make(struct launch *launch)
{
    launch->is_made = true;
    launch->status = (int)call_make(launch->call);
    if (!launch->status)
        launch->serial = history_add(launch->call, launch->kernel, launch->context);
}

enum check_outcome launch_outcome(struct launch *launch, int status)
{
    if (driver_is_fault(status))
        launch->fault = status;
    if (status == CUDA_NOT_READY)
        return SKIP_SLOW;
    if (status)
        return SKIP_FAILED;
    return CHECK_DONE;
}

/* It may be one that waits for the host or a peer, as it would again. */
static void give_up_waiting(const struct launch *launch)
{
    history_mark(launch);
    if (!launch->kernel || launch->kernel->slow_serial || !quiet_has_just_waited())
        return;
    launch->kernel->slow_serial = launch->serial;
    ask_end(ask_begin(launch_question(launch, ASK_SLOW)), &(struct answer){0}, NULL);
}

enum check_outcome launch_finish(struct launch *launch)
{
    if (!launch->is_made)
        launch_make(launch);
    if (launch->status)
        return SKIP_FAILED;
    int status = dump_settle(quiet_await(launch->stream), launch->context, launch->stream);
    if (!status)
        history_settle(launch->context, launch->stream, launch->serial);
    else if (status == CUDA_NOT_READY)
        give_up_waiting(launch);
    else if (status == CUDA_IN_CAPTURE)
        history_mark(launch);
    return launch_outcome(launch, status);
}
