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

static void read_configuration(struct launch *launch, const struct configuration *configuration)
{
    enum { COOPERATIVE = 2 };
    launch->shape = configuration->shape;
    launch->stream = configuration->stream;
    for (unsigned i = 0; configuration->attributes && i < configuration->attribute_count; i++)
        launch->is_cooperative |=
            configuration->attributes[i].id == COOPERATIVE && configuration->attributes[i].value[0];
}

struct launch launch_read(const struct call *call)
{
    struct launch launch = {call, .context = driver_context()};
    if (call->event == LAUNCH_GRAPH) {
        launch.stream = call_argument(call, 1);
    } else if (call->event == LAUNCH_CONFIGURED) {
        if (call_argument(call, 0))
            read_configuration(&launch, system_pointer(call_argument(call, 0)));
        launch.handle = call_argument(call, 1);
        launch.parameters = call_argument(call, 2);
        launch.extra = call_argument(call, 3);
    } else {
        launch.handle = call_argument(call, 0);
        for (size_t i = 0; i < 3; i++) {
            launch.shape.grid[i] = (uint32_t)call_argument(call, 1 + i);
            launch.shape.block[i] = (uint32_t)call_argument(call, 4 + i);
        }
        launch.shape.shared = (uint32_t)call_argument(call, 7);
        launch.stream = call_argument(call, 8);
        launch.parameters = call_argument(call, 9);
        launch.is_cooperative = call->event == LAUNCH_COOPERATIVE;
        if (!launch.is_cooperative)
            launch.extra = call_argument(call, 10);
    }
    launch.stream = launch_stream(call, launch.stream);
    launch.kernel = code_kernel(launch.handle);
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
        history_add(launch);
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
