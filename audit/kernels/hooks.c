/* What happens around each of the driver's calls, by the table `kernel-calls`. */
#include "kernels.h"

static bool is_started;

static const struct {
    const char *name;
    enum kernel_event event;
} events[] = {
#include "kernel-calls.inc"
};

enum kernel_event kernels_event_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const char *rest = text_after(name, events[i].name);
        if (rest && (!*rest || *rest == '_'))
            return events[i].event;
    }
    return OTHER_CALL;
}

__attribute__((noinline)) static void start(const struct object *library)
{
    static int lock;
    basics_start();
    lock_take(&lock);
    if (!is_started) {
        driver_start(library);
        code_start();
        ask_start();
        dump_start();
        if (plan.verifies)
            prints_start(library);
        __atomic_store_n(&is_started, true, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
}

/* What a call has written through its argument. */
static word result_of(const struct call *call, size_t index)
{
    return *(const word *)system_pointer(call_argument(call, index));
}

static void forget_context(word context)
{
    code_note_unload();
    history_forget();
    if (!plan.verifies || !context)
        return;
    quiet_forget_context(context);
    regions_forget_context(context);
    workspace_forget(context);
}

static void note_release(int device)
{
    unsigned flags = 0;
    int is_active = 1;
    DRIVER(cuDevicePrimaryCtxGetState, (word)device, W(&flags), W(&is_active));
    if (!is_active)
        forget_context(quiet_primary_context(device));
}

/* What both `run` and `verify` need to know. `serial` is the last launch before the call. */
static void note_success(const struct call *call, uint64_t serial)
{
    word first = call_argument(call, 0);
    word second = call_argument(call, 1);
    const char *name = system_pointer(call_argument(call, 2));
    switch (call->event) {
    case GET_FUNCTION: code_note_child(result_of(call, 0), second, name, false); break;
    case GET_KERNEL: code_note_child(result_of(call, 0), second, name, true); break;
    case GET_FORM: code_note_child(result_of(call, 0), second, NULL, false); break;
    case UNLOAD: code_note_unload(); break;
    case AWAIT_STREAM: history_settle(driver_context(), launch_stream(call, first), serial); break;
    case AWAIT_DEFAULT_STREAM:
        history_settle(driver_context(), launch_stream(call, 0), serial);
        break;
    case AWAIT_CONTEXT: history_settle(driver_context(), 0, serial); break;
    case DESTROY_CONTEXT: forget_context(first); break;
    case RELEASE_CONTEXT: note_release((int)first); break;
    default: break;
    }
}

static void note_allocation(const struct call *call, word size, word stream)
{
    /* What is allocated in a capture is there only while its graph runs. */
    if (stream && quiet_is_capturing(stream))
        return;
    regions_add(result_of(call, 0), size, 0);
}

static void add_pool_to_free(const struct call *call)
{
    const struct workspace *workspace = workspace_of(driver_context());
    size_t *available = system_pointer(call_argument(call, 0));
    if (workspace && available)
        *available += workspace->pool_size;
}

static void note_for_replays(const struct call *call)
{
    enum { SYNC_MEMOPS = 6 };
    word first = call_argument(call, 0);
    word second = call_argument(call, 1);
    word third = call_argument(call, 2);
    word fourth = call_argument(call, 3);
    switch (call->event) {
    case LOAD_CODE:
        code_note_image(result_of(call, 0), image_of_code(system_pointer(second)));
        break;
    case LOAD_FILE:
        code_note_image(result_of(call, 0), image_of_file(system_pointer(second)));
        break;
    case GET_VARIABLE:
        if (first)
            regions_note_variable(result_of(call, 0));
        break;
    case ALLOCATE: note_allocation(call, second, 0); break;
    case ALLOCATE_ROWS: note_allocation(call, result_of(call, 1) * fourth, 0); break;
    case ALLOCATE_IN_STREAM: note_allocation(call, second, launch_stream(call, third)); break;
    case ALLOCATE_FROM_POOL: note_allocation(call, second, launch_stream(call, fourth)); break;
    case MAP: regions_add(first, second, fourth); break;
    case SHARE: regions_share(second); break;
    case EXPORT_MAPPING: regions_share_mapping(second); break;
    case IMPORT_MAPPING: regions_share_mapping(result_of(call, 0)); break;
    case SET_POINTER_ATTRIBUTE: /* MPI and NCCL set this before a network card writes there */
        if ((int)second == SYNC_MEMOPS)
            regions_share(third);
        break;
    case MAKE_SURFACE: regions_refuse(SKIP_SURFACES); break;
    case MAKE_EVENT: timing_note_event(result_of(call, 0), (unsigned)second); break;
    case RECORD_EVENT: timing_note_record(first); break;
    case MAKE_STREAM: quiet_note_stream(result_of(call, 0)); break;
    case MAKE_CONTEXT: quiet_note_context(result_of(call, 0), -1, false); break;
    case RETAIN_CONTEXT: quiet_note_context(result_of(call, 0), (int)second, true); break;
    case ASK_FREE_MEMORY: add_pool_to_free(call); break;
    case COPY: not_finite_note_copy(first, third); break;
    default: break;
    }
}

/* Nothing may be freed during a capture, and the program may need the room. */
static void give_back_pool(void)
{
    const struct workspace *workspace = workspace_of(driver_context());
    if (!workspace || !workspace->pool || quiet_has_captures())
        return;
    if (quiet_begin() == 0 && !quiet_has_captures())
        workspace_release(workspace->context);
    quiet_end();
}

/* Once the call is made, another thread may be given the same address or handle. */
static void prepare(const struct call *call)
{
    switch (call->event) {
    case FREE: regions_remove(call_argument(call, 0), 1); break;
    case UNMAP: regions_remove(call_argument(call, 0), call_argument(call, 1)); break;
    case UNLOAD: code_forget(call_argument(call, 0)); break;
    case BEGIN_CAPTURE: give_back_pool(); break;
    default: break;
    }
}

/* Apart, so that the commonest calls do not pay for its frame. */
__attribute__((noinline)) static int pass_other(const struct call *call)
{
    enum { ILLEGAL_STATE = 401, UNMATCHED = 903, WRONG_THREAD = 908 };
    uint64_t serial = history_serial();
    if (plan.verifies && call->event == DESTROY_STREAM &&
        quiet_keeps_stream(call_argument(call, 0)))
        return 0;
    if (plan.verifies)
        prepare(call);
    if (call->event == BEGIN_CAPTURE)
        quiet_begin_capture();
    int status = (int)call_make(call);
    if (status == CUDA_OUT_OF_MEMORY && plan.verifies && !quiet_has_captures() &&
        workspace_release(driver_context()))
        status = (int)call_make(call);
    bool has_ended = status != ILLEGAL_STATE && status != UNMATCHED && status != WRONG_THREAD;
    if ((call->event == END_CAPTURE && has_ended) || (call->event == BEGIN_CAPTURE && status))
        quiet_end_capture();
    if (!status)
        note_success(call, serial);
    if (!status && plan.verifies)
        note_for_replays(call);
    return status;
}

long kernels_pass(const struct call *call, const struct object *library)
{
    if (!__atomic_load_n(&is_started, __ATOMIC_ACQUIRE)) {
        long result = call_make(call);
        if (call->event == START && !(int)result)
            start(library);
        return result;
    }
    /* A profiler's callback can call the driver from inside another call. */
    if (plan.verifies && (kernels_are_calling() || quiet_is_mine()))
        return call_make(call);
    if (plan.verifies)
        quiet_enter_call();
    int status;
    if (call->event >= LAUNCH && call->event <= LAUNCH_GRAPH)
        status = checks_pass_launch(call);
    else if (call->event <= ASK_CONTEXT && !plan.verifies)
        status = (int)call_make(call);
    else
        status = pass_other(call);
    if (status && driver_is_fault(status))
        history_report_fault(status, NULL);
    if (plan.verifies)
        quiet_leave_call();
    return status;
}
