/* A fault shows in a later call, and then the driver no longer even gives a kernel's name. The
 * suspects are the launches that were not seen to end. */
#include "kernels.h"

enum { MOST_SUSPECTS = 8, MOST_STREAMS = 32 };

/* A launch, or with `settled`, a wait that succeeded. */
static struct entry {
    uint64_t serial, settled;
    const struct kernel *kernel;
    word context, stream;
    const volatile uint32_t *marker;
    bool is_graph;
} ring[MARKER_COUNT];
static uint64_t last_serial, forgotten;

static word identity_of(word stream)
{
    if (stream == PER_THREAD_STREAM)
        return this_thread();
    return stream;
}

static uint64_t add(struct entry entry)
{
    entry.serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    ring[entry.serial % MARKER_COUNT] = entry;
    return entry.serial;
}

uint64_t history_add(const struct call *launch, const struct kernel *kernel, word context)
{
    return add((struct entry){.kernel = kernel,
                              .context = context,
                              .stream = identity_of(launch_own_stream(launch)),
                              .is_graph = launch->event == LAUNCH_GRAPH});
}

void history_mark(const struct launch *launch)
{
    enum { NO_MEMORY_BARRIER = 1 };
    struct workspace *workspace = workspace_of(launch->context);
    if (!workspace)
        return;
    uint32_t *marker = &workspace->pinned->markers[launch->serial % MARKER_COUNT];
    if (!DRIVER(cuStreamWriteValue32, launch->stream, W(marker), (uint32_t)launch->serial,
                NO_MEMORY_BARRIER))
        ring[launch->serial % MARKER_COUNT].marker = marker;
}

uint64_t history_serial(void)
{
    return __atomic_load_n(&last_serial, __ATOMIC_RELAXED);
}

void history_settle(word context, word stream, uint64_t serial)
{
    const struct entry *last = &ring[history_serial() % MARKER_COUNT];
    stream = identity_of(stream);
    /* A loop of waits must not push the launches out. */
    if (serial && !(last->settled && last->context == context && last->stream == stream &&
                    last->settled + 1 >= serial))
        add((struct entry){.settled = serial, .context = context, .stream = stream});
}

void history_forget(void)
{
    forgotten = history_serial();
}

/* What is known of one stream, or for 0 of all, while the ring is read backwards. */
struct stream_state {
    word stream;
    uint64_t settled;
    const struct entry *running; /* the earliest launch whose marker was not written */
};

struct search {
    struct stream_state streams[MOST_STREAMS];
    size_t stream_count;
    const struct entry *suspects[MOST_SUSPECTS];
    size_t count;
    bool has_more;
};

static struct stream_state *state_of(struct search *search, word stream)
{
    for (size_t i = 0; i < search->stream_count; i++)
        if (search->streams[i].stream == stream)
            return &search->streams[i];
    if (search->stream_count == MOST_STREAMS)
        return NULL;
    search->streams[search->stream_count].stream = stream;
    return &search->streams[search->stream_count++];
}

static void suspect(struct search *search, const struct entry *entry)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->suspects[i]->kernel == entry->kernel) {
            search->suspects[i] = entry; /* the earlier */
            return;
        }
    if (search->count < MOST_SUSPECTS)
        search->suspects[search->count++] = entry;
    else
        search->has_more = true;
}

static void weigh(struct search *search, const struct entry *entry)
{
    const struct stream_state *all = state_of(search, 0);
    struct stream_state *state = state_of(search, entry->stream);
    uint64_t settled = entry->settled;
    if (entry->marker && *entry->marker == (uint32_t)entry->serial)
        settled = entry->serial;
    if (state && settled > state->settled)
        state->settled = settled;
    if (settled || entry->serial <= all->settled || (state && entry->serial <= state->settled))
        return;
    /* A stream runs in order, so what follows an unwritten marker never began. */
    if (entry->marker && state)
        state->running = entry;
    else
        suspect(search, entry);
}

static void find_suspects(struct search *search, word context)
{
    uint64_t last = history_serial();
    uint64_t serial = last;
    for (; serial > forgotten && last - serial < MARKER_COUNT; serial--) {
        const struct entry *entry = &ring[serial % MARKER_COUNT];
        if (entry->serial == serial && (!context || entry->context == context))
            weigh(search, entry);
    }
    for (size_t i = 0; i < search->stream_count; i++) {
        const struct stream_state *state = &search->streams[i];
        if (state->running)
            suspect(search, state->running);
        search->has_more |=
            serial > forgotten && state->stream && !state->settled && !search->streams[0].settled;
    }
}

void history_report_fault(int status, const struct launch *launch)
{
    static bool is_reported;
    static struct search search;
    if (__atomic_exchange_n(&is_reported, true, __ATOMIC_SEQ_CST))
        return;
    find_suspects(&search, driver_context());
    struct question question = {ASK_FAULT};
    bool is_alone = launch && launch->serial && search.count == 1 &&
                    search.suspects[0]->serial == launch->serial;
    if (launch && (is_alone || launch->is_replaying)) {
        question = launch_question(launch, ASK_FAULT);
        question.flags = FAULT_IN_LAUNCH | FAULT_IN_REPLAY * launch->is_replaying;
        search.suspects[0] = &ring[launch->serial % MARKER_COUNT];
        search.count = 1;
    }
    question.flags |= FAULT_HAS_MORE * search.has_more;
    if (search.count && code_has(search.suspects[0]->kernel, CODE_HAS_LINES))
        question.flags |= FAULT_HAS_LINES;
    question.status = status;
    long socket = ask_begin(question);
    for (size_t i = 0; i < search.count; i++) {
        const struct entry *entry = search.suspects[i];
        if (entry->kernel)
            ask_part(socket,
                     (struct part){PART_NAME, .size = text_length(entry->kernel->name),
                                   .is_marked = entry->kernel->slow_serial == entry->serial},
                     entry->kernel->name);
        else if (entry->is_graph)
            ask_name(socket, QUESTION_GRAPH_NAME);
        else
            ask_name(socket, NULL);
    }
    ask_end(socket, &(struct answer){0}, NULL);
}
