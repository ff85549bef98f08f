/* The program's own launch comes first, and its result is the one that stays. A kernel that has
 * ended by itself on an idle GPU waits for nothing, and it has shown where it writes. Only then is
 * it launched again. */
#include "kernels.h"

enum { FEWEST_REPLAYS = 2, MOST_REPLAYS = 12, REPLAYING_US = 1500 };
enum { FIRST_LAUNCHES = 2, MOST_FIRST_CHECKS = 32, SHAPE_SLOTS = 1 << 16 };
/* Later launches may take this long, and this share of the run's time. */
enum { SAMPLING_US = 250000, RESERVED_US = 1000000, SAMPLING_SHARE = 25, SAMPLES = 16 };
enum { MOST_SENT = 8 << 20 };

static long started, sampling_time;
static bool is_sample; /* the launch that is being checked */

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* How often a kernel has been launched in one shape. Two that share a slot are checked less. */
static uint32_t *count_of(const struct launch *launch)
{
    static uint32_t counts[SHAPE_SLOTS];
    uint64_t hash = mix(launch->kernel->number + 1, (uint64_t)launch->shape.shared << 32);
    for (size_t i = 0; i < 3; i++)
        hash = mix(hash, (uint64_t)launch->shape.grid[i] << 32 | launch->shape.block[i]);
    return &counts[(hash >> 20) % SHAPE_SLOTS];
}

static bool is_among_first(const struct launch *launch)
{
    return (*count_of(launch) <= FIRST_LAUNCHES || launch->number <= FIRST_LAUNCHES) &&
           launch->kernel->first_checks < MOST_FIRST_CHECKS;
}

static long time_left(void)
{
    return SAMPLING_US + (time_us() - started) / SAMPLING_SHARE - sampling_time;
}

/* Launch n of a shape is sampled with a chance of SAMPLES / n, the same in every run. Launches 4,
 * 16, 64 and so on have time of their own, so that early samples cannot use it all. */
bool replay_is_due(const struct launch *launch)
{
    uint32_t count = ++*count_of(launch);
    if (launch->kernel->is_unrepeatable || !count)
        return false;
    if (is_among_first(launch))
        return true;
    if (!(count & (count - 1)) && __builtin_ctz(count) % 2 == 0)
        return time_left() + RESERVED_US > 0;
    if ((mix(mix(1, launch->kernel->number), launch->number) >> 20) % count >= SAMPLES)
        return false;
    return time_left() > 0;
}

void replay_note_cost(long microseconds)
{
    sampling_time += microseconds * is_sample;
    is_sample = false;
}

enum transfer { KEEP_FIRST, PUT_BACK_BEFORE, PUT_BACK_FIRST };

static int transfer(const struct saved *saved, enum transfer what)
{
    struct piece *pieces = saved->workspace->pinned->pieces;
    size_t count = 0;
    for (const struct chunk *chunk = saved->chunks; chunk < saved->chunks + saved->copied_count;
         chunk++) {
        if (!chunk->is_changed && !chunk->is_different)
            continue;
        word copy = chunk->copy + saved->spare * (what != PUT_BACK_BEFORE && chunk->is_changed);
        if (what == KEEP_FIRST)
            pieces[count++] = (struct piece){chunk->address, chunk->size, copy};
        else if (what == PUT_BACK_BEFORE || chunk->is_different)
            pieces[count++] = (struct piece){copy, chunk->size, chunk->address};
    }
    return workspace_run(saved->workspace, KERNEL_COPY, count, saved->stream);
}

/* Whether it wrote only where there are copies. If not, its next launch copies those places too. */
static bool learn(struct kernel *kernel, const struct saved *saved)
{
    bool is_covered = true;
    for (size_t i = saved->copied_count; i < saved->count; i++) {
        const struct chunk *chunk = &saved->chunks[i];
        if (chunk->is_changed && (is_covered || chunk->starts_region || !chunk[-1].is_changed))
            kernel->learnt[kernel->learnt_count++ % MOST_LEARNT] = chunk->address;
        is_covered &= !chunk->is_changed;
    }
    return is_covered;
}

/* Marks the chunks that differ from the first result, and gives their size. */
static uint64_t compare_with_first(struct saved *saved)
{
    uint64_t size = 0;
    for (size_t i = 0; i < saved->copied_count; i++) {
        struct chunk *chunk = &saved->chunks[i];
        chunk->is_different = saved->workspace->pinned->pieces[i].hash != chunk->first;
        size += chunk->size * chunk->is_different;
    }
    return size;
}

static void report(const struct launch *launch, const struct saved *saved, uint64_t size,
                   unsigned replays)
{
    struct question question = launch_question(launch, ASK_DIFFERENCE);
    question.differing_bytes = size;
    question.replay_count = replays;
    long socket = ask_begin(question);
    saved_ask_arguments(saved, socket);
    uint64_t stride = 2 * size / MOST_SENT + 1;
    uint64_t seen = 0;
    for (const struct chunk *chunk = saved->chunks; chunk < saved->chunks + saved->copied_count;
         chunk++) {
        if (!chunk->is_different || seen++ % stride)
            continue;
        struct part part = {PART_FIRST, .address = chunk->address, .size = chunk->size};
        saved_ask_memory(saved, socket, part, chunk->copy + saved->spare * chunk->is_changed);
        part.kind = PART_OTHER;
        saved_ask_memory(saved, socket, part, chunk->address);
    }
    struct answer answer;
    /* cuwhy says no for a kernel whose scratch memory may differ. */
    launch->kernel->is_unrepeatable = !ask_end(socket, &answer, NULL) || answer.number;
}

static int launch_again(struct launch *launch, struct saved *saved)
{
    int status = transfer(saved, PUT_BACK_BEFORE);
    if (status)
        return status;
    launch->is_replaying = true;
    status = (int)call_make(launch->call);
    if (status) {
        for (size_t i = 0; i < saved->copied_count; i++)
            saved->chunks[i].is_different = saved->chunks[i].is_changed;
        transfer(saved, PUT_BACK_FIRST);
        return status;
    }
    status = dump_settle(quiet_await_long(launch->stream), launch->context, launch->stream);
    if (status)
        return status;
    return saved_hash(saved, saved->copied_count);
}

static enum check_outcome replay(struct launch *launch, struct saved *saved)
{
    long start = time_us();
    uint64_t differing = 0;
    unsigned count = 0;
    int status = transfer(saved, KEEP_FIRST);
    while (!status && !differing && count < MOST_REPLAYS &&
           (count < FEWEST_REPLAYS || time_us() - start < REPLAYING_US)) {
        count++;
        status = launch_again(launch, saved);
        if (!status)
            differing = compare_with_first(saved);
    }
    if (differing) {
        report(launch, saved, differing, count);
        status = transfer(saved, PUT_BACK_FIRST);
    }
    if (status == CUDA_NOT_READY)
        return SKIP_STUCK;
    return launch_outcome(launch, status);
}

enum check_outcome replay_check(struct launch *launch)
{
    struct saved *saved;
    if (!started)
        started = time_us();
    is_sample = !is_among_first(launch);
    launch->kernel->first_checks += !is_sample;
    enum check_outcome outcome = saved_take(launch, true, &saved);
    if (outcome)
        return outcome;
    /* A wait makes the driver print what kernels have left for it. */
    DRIVER(cuStreamSynchronize, launch->stream);
    unsigned prints = prints_count();
    outcome = launch_finish(launch);
    if (outcome)
        return outcome;
    DRIVER(cuStreamSynchronize, launch->stream);
    outcome = launch_outcome(launch, saved_compare(saved));
    if (outcome)
        return outcome;
    if (prints_count() != prints)
        return SKIP_PRINTS;
    if (!learn(launch->kernel, saved))
        return SKIP_UNSAVED_MEMORY;
    return replay(launch, saved);
}
