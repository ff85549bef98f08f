/* Putting memory back is safe only while nothing else uses the GPU. Every wait has a limit and
 * only queries: work on the GPU may be waiting for the very launch that is being held up. */
#include "kernels.h"

enum { MOST_CONTEXTS = 64, MOST_STREAMS = 4096 };
enum { PATIENCE_US = 3000000, WASTED_SHARE = 20, LONG_PATIENCE_US = 60000000 };

static struct context {
    word handle;
    int device;
    bool is_primary;
} contexts[MOST_CONTEXTS];
static struct stream {
    word handle, context;
    bool is_destroyed;
} streams[MOST_STREAMS];
static size_t context_count, stream_count;
static bool has_too_many;
static int lists, checker, calls, captures, queries;
static word checking_thread;
static bool is_closed;

/* A wait has run out, and the GPU has not been seen idle since. */
static bool is_stuck, has_just_waited;
static long first_wait, wasted;

void quiet_enter_call(void)
{
    for (;;) {
        __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
        if (!__atomic_load_n(&is_closed, __ATOMIC_SEQ_CST) || is_forked())
            return;
        __atomic_sub_fetch(&calls, 1, __ATOMIC_SEQ_CST);
        for (long start = time_us(); __atomic_load_n(&is_closed, __ATOMIC_SEQ_CST);)
            time_pause(start);
    }
}

void quiet_leave_call(void)
{
    __atomic_sub_fetch(&calls, 1, __ATOMIC_SEQ_CST);
}

void quiet_note_context(word context, int device, bool is_primary)
{
    lock_take(&lists);
    size_t at = 0;
    while (at < context_count && contexts[at].handle != context)
        at++;
    has_too_many |= at == MOST_CONTEXTS;
    if (at == context_count && at < MOST_CONTEXTS)
        contexts[context_count++] = (struct context){context, device, is_primary};
    lock_release(&lists);
}

void quiet_note_stream(word stream)
{
    word context = 0;
    DRIVER(cuStreamGetCtx, stream, W(&context));
    lock_take(&lists);
    has_too_many |= stream_count == MOST_STREAMS;
    if (stream_count < MOST_STREAMS)
        streams[stream_count++] = (struct stream){stream, context};
    lock_release(&lists);
}

static int query_stream(word stream)
{
    int status = CUDA_IN_CAPTURE;
    __atomic_add_fetch(&queries, 1, __ATOMIC_SEQ_CST);
    if (!quiet_has_captures())
        status = DRIVER(cuStreamQuery, stream);
    __atomic_sub_fetch(&queries, 1, __ATOMIC_SEQ_CST);
    return status;
}

/* Its work would go on after it is destroyed, where no query could see it. */
bool quiet_keeps_stream(word stream)
{
    bool is_kept = false;
    lock_take(&lists);
    for (size_t i = stream_count; i--;) {
        if (streams[i].handle != stream)
            continue;
        int status = query_stream(stream);
        is_kept = streams[i].is_destroyed = status == CUDA_NOT_READY || status == CUDA_IN_CAPTURE;
        if (!is_kept)
            streams[i] = streams[--stream_count];
    }
    lock_release(&lists);
    return is_kept;
}

static void destroy_kept_streams(void)
{
    for (size_t i = stream_count; i--;)
        if (streams[i].is_destroyed) {
            DRIVER(cuStreamDestroy, streams[i].handle);
            streams[i] = streams[--stream_count];
        }
}

void quiet_forget_context(word context)
{
    lock_take(&lists);
    for (size_t i = stream_count; i--;)
        if (streams[i].context == context)
            streams[i] = streams[--stream_count];
    for (size_t i = context_count; i--;)
        if (contexts[i].handle == context)
            contexts[i] = contexts[--context_count];
    lock_release(&lists);
}

word quiet_primary_context(int device)
{
    word context = 0;
    lock_take(&lists);
    for (size_t i = 0; i < context_count; i++)
        if (contexts[i].is_primary && contexts[i].device == device)
            context = contexts[i].handle;
    lock_release(&lists);
    return context;
}

/* A query in any thread would spoil the capture. */
void quiet_begin_capture(void)
{
    __atomic_add_fetch(&captures, 1, __ATOMIC_SEQ_CST);
    for (long start = time_us(); __atomic_load_n(&queries, __ATOMIC_SEQ_CST) && !is_forked();)
        time_pause(start);
}

void quiet_end_capture(void)
{
    if (quiet_has_captures())
        __atomic_sub_fetch(&captures, 1, __ATOMIC_SEQ_CST);
}

bool quiet_has_captures(void)
{
    return __atomic_load_n(&captures, __ATOMIC_SEQ_CST) > 0;
}

bool quiet_is_capturing(word stream)
{
    int state = 0;
    return quiet_has_captures() && !DRIVER(cuStreamIsCapturing, stream, W(&state)) && state;
}

/* No other thread is in the driver, so the lists stand still. */
static int query_everything(word unused)
{
    (void)unused;
    if (__atomic_load_n(&calls, __ATOMIC_SEQ_CST) > 1 || has_too_many)
        return CUDA_NOT_READY;
    if (quiet_has_captures())
        return 0; /* a query would spoil the capture; the caller gives up */
    word current = driver_context();
    /* The default stream stands for the threads' own streams too. */
    int status = DRIVER(cuStreamQuery, LEGACY_STREAM);
    for (size_t i = 0; i < stream_count && !status; i++)
        status = DRIVER(cuStreamQuery, streams[i].handle);
    for (size_t i = 0; i < context_count && !status; i++) {
        word popped;
        if (contexts[i].handle == current || DRIVER(cuCtxPushCurrent, contexts[i].handle) != 0)
            continue;
        status = DRIVER(cuStreamQuery, LEGACY_STREAM);
        DRIVER(cuCtxPopCurrent, W(&popped));
    }
    return status;
}

static int await(int (*query)(word), word stream, long limit)
{
    long start = time_us();
    int status;
    while ((status = query(stream)) == CUDA_NOT_READY && time_us() - start < limit)
        time_pause(start);
    return status;
}

/* Waits that run out may take a share of the run's time. */
static int await_patiently(int (*query)(word), word stream)
{
    enum { LEAST_US = 2000 };
    long start = time_us();
    if (!first_wait)
        first_wait = start;
    long limit = 2 * PATIENCE_US + (start - first_wait) / WASTED_SHARE - wasted;
    if (limit > PATIENCE_US)
        limit = PATIENCE_US;
    if (is_stuck || limit < LEAST_US)
        limit = 0;
    int status = await(query, stream, limit);
    has_just_waited = limit;
    if (status == CUDA_NOT_READY) {
        is_stuck = true;
        wasted += limit;
    }
    return status;
}

int quiet_begin(void)
{
    /* The thread that waits for its turn has launched nothing yet. */
    quiet_leave_call();
    lock_take(&checker);
    __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&checking_thread, this_thread(), __ATOMIC_RELAXED);
    __atomic_store_n(&is_closed, true, __ATOMIC_SEQ_CST);
    int status = await_patiently(query_everything, 0);
    if (!status && !quiet_has_captures()) {
        is_stuck = false;
        destroy_kept_streams();
    }
    return status;
}

void quiet_end(void)
{
    __atomic_store_n(&is_closed, false, __ATOMIC_SEQ_CST);
    __atomic_store_n(&checking_thread, 0, __ATOMIC_RELAXED);
    lock_release(&checker);
}

bool quiet_is_mine(void)
{
    return __atomic_load_n(&checking_thread, __ATOMIC_RELAXED) == this_thread();
}

int quiet_await(word stream)
{
    return await_patiently(query_stream, stream);
}

bool quiet_has_just_waited(void)
{
    return has_just_waited;
}

int quiet_await_long(word stream)
{
    return await(query_stream, stream, LONG_PATIENCE_US);
}
