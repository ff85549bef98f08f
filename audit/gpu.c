/* Asks the driver which GPU a thread works on, and what a pointer points to. */
#include "audit.h"

enum { THREAD_MARKS = 256, MOST_MESSAGES = 200 };

static struct {
    int (*current_context)(void **context);
    int (*current_device)(int *device);
    int (*memory_info)(size_t *free, size_t *total);
    int (*uuid_of)(unsigned char *uuid, int device);
    int (*describe_pointer)(unsigned count, const int *attributes, void **answers, long pointer);
} driver;

/* The threads whose GPU is on record, and has not changed since. */
static uintptr_t recorded_threads[THREAD_MARKS];
static bool has_used_a_gpu;

static uintptr_t *mark_of(uintptr_t thread)
{
    return &recorded_threads[(thread * UINT64_C(0x9e3779b97f4a7c15) >> 40) % THREAD_MARKS];
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's type
static void take_message(void *data, int level, char *message, size_t length)
{
    static unsigned taken;
    char text[256];
    uint64_t key = (uintptr_t)data;
    size_t size = 0;
    for (; size < length && size + 1 < sizeof text && message[size] >= ' '; size++) {
        text[size] = message[size];
        if (text[size] > '9') /* digits are left out of the key: sizes and addresses would make each
                                 message unique */
            key = key * 131 + (unsigned char)text[size];
    }
    text[size] = '\0';
    if (level == 0 && !kernels_are_calling() && taken < MOST_MESSAGES && write_count(key) == 1 &&
        ++taken)
        WRITE("say", text);
}

void gpu_start(const struct object *library)
{
    if (!WRITE_ONCE("driver"))
        return;
    driver.current_context = object_export(library, "cuCtxGetCurrent");
    driver.current_device = object_export(library, "cuCtxGetDevice");
    driver.memory_info = object_export(library, "cuMemGetInfo_v2");
    driver.describe_pointer = object_export(library, "cuPointerGetAttributes");
    /* The second form tells the instances of a partitioned GPU apart. */
    driver.uuid_of = object_export(library, "cuDeviceGetUuid_v2");
    if (!driver.uuid_of)
        driver.uuid_of = object_export(library, "cuDeviceGetUuid");
    int (*listen)(void *callback, void *data, void **handle) =
        object_export(library, "cuLogsRegisterCallback");
    void *handle;
    if (listen)
        listen(take_message, NULL, &handle);
}

/* Asking for the device without a context would add an error to the driver's log. */
int gpu_current(void)
{
    void *context = NULL;
    int device = -1;
    if (!driver.current_context || !driver.current_device ||
        driver.current_context(&context) != 0 || !context || driver.current_device(&device) != 0)
        return -1;
    return device;
}

void gpu_ask_memory(size_t *free, size_t *total)
{
    if (driver.memory_info && gpu_current() >= 0)
        driver.memory_info(free, total);
}

struct uuid gpu_uuid(int device)
{
    unsigned char bytes[16] = {0};
    struct uuid uuid = {""};
    char *at = uuid.text;
    if (device < 0 || !driver.uuid_of || driver.uuid_of(bytes, device) != 0)
        return uuid;
    for (size_t i = 0; i < sizeof bytes; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        *at++ = "0123456789abcdef"[bytes[i] >> 4];
        *at++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return uuid;
}

void gpu_note_switch(void)
{
    __atomic_store_n(mark_of(this_thread()), 0, __ATOMIC_RELAXED);
}

void gpu_note_use(void)
{
    uintptr_t thread = this_thread();
    if (__atomic_load_n(mark_of(thread), __ATOMIC_RELAXED) == thread)
        return;
    int device = gpu_current();
    if (device < 0)
        return;
    __atomic_store_n(mark_of(thread), thread, __ATOMIC_RELAXED);
    has_used_a_gpu = true;
    if (write_count(thread * 1009 + (unsigned)device) == 1)
        WRITE("gpu", NUMBER(device), gpu_uuid(device).text);
}

void gpu_note_join(void)
{
    int device = gpu_current();
    gpu_note_use();
    if (device < 0)
        WRITE_ONCE("join", "");
    else
        WRITE_ONCE("join", gpu_uuid(device).text);
}

void gpu_note_buffer(const char *call, long buffer)
{
    enum { MEMORY_TYPE = 2, IS_MANAGED = 8, ON_DEVICE = 2, LOWEST_ADDRESS = 4096 };
    static const int attributes[] = {MEMORY_TYPE, IS_MANAGED};
    static bool has_seen_one;
    unsigned type = 0;
    unsigned is_managed = 0;
    /* MPI_IN_PLACE is a small number. */
    if (!has_used_a_gpu || has_seen_one || buffer < LOWEST_ADDRESS || !driver.describe_pointer ||
        driver.describe_pointer(2, attributes, (void *[]){&type, &is_managed}, buffer) != 0 ||
        type != ON_DEVICE || is_managed)
        return;
    has_seen_one = true;
    WRITE_ONCE("buffer", call);
}
