/* Counts the GPU memory that the process holds, and records the latest time that it ran short. */
#include "audit.h"

enum use {
    USE_OTHER,
    USE_HOST,
    USE_ALLOCATE,
    USE_PITCHED,
    USE_MANAGED,
    USE_CREATE,
    USE_MAP,
    USE_UNMAP,
    USE_FREE,
    USE_RETAIN,
    USE_RESET,
    USE_LAUNCH
};

static const struct memory_call {
    const char *name;
    enum use use;
} calls[] = {
#include "memory-calls.inc"
};

enum { OUT_OF_MEMORY = 2, MOST_BLOCKS = 1 << 16, WINDOW = 16, MOST_DEVICES = 64 };

/* A block lies within WINDOW places of its hash. One that finds no place is not counted. */
static struct block {
    uintptr_t key; /* its address, or its handle until it is mapped */
    uint64_t size : 56, device : 8;
} blocks[MOST_BLOCKS + WINDOW];
static long held[MOST_DEVICES];

/* Threads that fail together may mix their numbers, which are all about the same moment. */
static struct {
    const char *call; /* NULL while nothing is lacking */
    int device;
    long time, asked, free, total, held, got;
    bool has_launched;
} shortage;

const struct memory_call *memory_call_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (text_fits(calls[i].name, name))
            return &calls[i];
    return NULL;
}

static struct block *window_of(uintptr_t key)
{
    return &blocks[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MOST_BLOCKS];
}

/* Gives the block, or one of size 0. */
static struct block take(uintptr_t key)
{
    struct block *window = window_of(key);
    for (struct block *block = window; key && block < window + WINDOW; block++) {
        struct block found = *block;
        if (found.key == key && __sync_bool_compare_and_swap(&block->key, key, 0)) {
            __atomic_fetch_sub(&held[found.device], (long)found.size, __ATOMIC_RELAXED);
            return found;
        }
    }
    return (struct block){0};
}

static void put(uintptr_t key, long size, int device)
{
    struct block *window = window_of(key);
    take(key); /* it went with a context that was destroyed */
    if (!key || !size || device < 0 || device >= MOST_DEVICES)
        return;
    for (struct block *block = window; block < window + WINDOW; block++)
        if (!block->key && __sync_bool_compare_and_swap(&block->key, 0, key)) {
            block->size = (uint64_t)size & (UINT64_MAX >> 8);
            block->device = (uint8_t)device;
            __atomic_fetch_add(&held[device], size, __ATOMIC_RELAXED);
            return;
        }
}

/* One call may unmap many blocks that lie end to end. */
static void take_range(uintptr_t start, size_t size)
{
    for (size_t done = 0, step = 1; done < size && step; done += step)
        step = take(start + done).size;
}

static void take_device(int device)
{
    for (struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++)
        if (block->key && block->device == device)
            take(block->key);
}

static void write_shortage(const char *call)
{
    write_replace(RECORD_MEMORY_SUFFIX,
                  FIELDS("short", call, NUMBER(shortage.time), NUMBER(shortage.device),
                         gpu_uuid(shortage.device).text, NUMBER(shortage.asked),
                         NUMBER(shortage.free), NUMBER(shortage.total), NUMBER(shortage.held),
                         NUMBER(shortage.got), NUMBER(shortage.has_launched)));
}

static void note_refusal(const char *call, long size, int device)
{
    size_t free = 0;
    size_t total = 0;
    if (device == gpu_current())
        gpu_ask_memory(&free, &total);
    shortage.device = device;
    shortage.time = write_now();
    shortage.asked = size;
    shortage.free = (long)free;
    shortage.total = (long)total;
    shortage.held = device >= 0 && device < MOST_DEVICES ? held[device] : 0;
    shortage.got = 0;
    shortage.has_launched = false;
    shortage.call = call;
    write_shortage(call);
}

static void note_grant(long size, int device)
{
    const char *call = shortage.call;
    if (!call || device != shortage.device || size <= shortage.got)
        return;
    shortage.got = size;
    write_shortage(call);
    if ((size_t)size >= (size_t)shortage.asked)
        shortage.call = NULL;
}

static void note_launch(void)
{
    const char *call = shortage.call;
    if (!call || shortage.has_launched)
        return;
    shortage.has_launched = true;
    write_shortage(call);
}

/* -1 for the host's memory. */
static int device_of_properties(long properties)
{
    enum { LOCATION_TYPE = 2, LOCATION_ID = 3, ON_DEVICE = 1 };
    const int *words = system_pointer((uintptr_t)properties);
    return words[LOCATION_TYPE] == ON_DEVICE ? words[LOCATION_ID] : -1;
}

static void note_request(enum use use, const char *name, const long *arguments, int status)
{
    long size = arguments[1];
    if (use == USE_PITCHED && __builtin_mul_overflow(arguments[2], arguments[3], &size))
        size = -1;
    int device = use == USE_CREATE ? device_of_properties(arguments[2]) : gpu_current();
    if (device < 0)
        return;
    if (status) {
        note_refusal(name, size, device);
        return;
    }
    /* Managed memory gives way to any other. */
    if (use != USE_MANAGED)
        put(*(uintptr_t *)system_pointer((uintptr_t)arguments[0]), size, device);
    note_grant(size, device);
}

/* Before the call, since another thread may get the same address as soon as it is free. */
void memory_before(const struct memory_call *call, const long *arguments)
{
    if (call->use == USE_FREE)
        take((uintptr_t)arguments[0]);
    else if (call->use == USE_UNMAP)
        take_range((uintptr_t)arguments[0], (size_t)arguments[1]);
}

void memory_after(const struct memory_call *call, const char *name, const long *arguments,
                  int status)
{
    if ((status && status != OUT_OF_MEMORY) || call->use == USE_HOST)
        return;
    if (call->use >= USE_ALLOCATE && call->use <= USE_CREATE) {
        note_request(call->use, name, arguments, status);
    } else if (status) {
        note_refusal(name, 0, call->use == USE_RETAIN ? (int)arguments[1] : gpu_current());
    } else if (call->use == USE_LAUNCH) {
        note_launch();
    } else if (call->use == USE_RESET) {
        take_device((int)arguments[0]);
    } else if (call->use == USE_MAP) {
        /* The handle is often released at once, and the memory then lasts as long as its mapping.
         */
        struct block block = take((uintptr_t)arguments[3]);
        put((uintptr_t)arguments[0], (long)block.size, block.device);
    }
}
