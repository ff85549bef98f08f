#include <fcntl.h>
#include <sys/syscall.h>

#include "kernels.h"

enum { MOST_REGIONS = 32768, MOST_SHARED_MAPPINGS = 4096, LOWEST_ADDRESS = 1 << 24 };
/* Reading these takes the PCIe link, and moves managed pages. */
enum { LARGEST_WATCHED_HOST = 1 << 20, MOST_WATCHED_HOST = 8 << 20, MOST_MANAGED = 1 << 30 };
enum { MOST_VARIABLES = 4096 };
enum { ON_HOST = 1, ON_DEVICE = 2, PAGEABLE_MEMORY_ACCESS = 88 };

/* After `count` come those of one survey: the variables that the kernel may use. */
static struct region regions[MOST_REGIONS];
static size_t count, surveyed_count;
static word shared_mappings[MOST_SHARED_MAPPINGS];
static size_t shared_mapping_count;
/* Those whose addresses the program has asked for. */
static word variables[MOST_VARIABLES];
static size_t variable_count;
static enum check_outcome lasting_refusal;
static int lock;

static struct {
    word context;
    unsigned device, reaches_host;
    uint64_t host_bytes, managed_bytes;
    int is_alone; /* 0 until it is asked; then 1 or -1 */
} survey;

void regions_add(word start, size_t size, word mapping)
{
    word context = 0;
    if (!mapping)
        context = driver_context();
    lock_take(&lock);
    bool is_shared = false;
    for (size_t i = 0; mapping && i < shared_mapping_count; i++)
        is_shared |= shared_mappings[i] == mapping;
    if (count == MOST_REGIONS / 2)
        regions_refuse(SKIP_NO_ROOM);
    if (count < MOST_REGIONS / 2 && size)
        regions[count++] = (struct region){start, size, context, mapping, is_shared};
    lock_release(&lock);
}

void regions_remove(word start, size_t size)
{
    lock_take(&lock);
    for (size_t i = count; i--;) {
        if (regions[i].start - start >= size)
            continue;
        regions[i] = regions[--count];
        if (size == 1)
            break;
    }
    lock_release(&lock);
}

void regions_share(word address)
{
    lock_take(&lock);
    for (size_t i = 0; i < count; i++)
        regions[i].is_shared |= address - regions[i].start < regions[i].size;
    lock_release(&lock);
}

void regions_share_mapping(word mapping)
{
    lock_take(&lock);
    for (size_t i = 0; i < count; i++)
        regions[i].is_shared |= regions[i].mapping == mapping;
    if (shared_mapping_count == MOST_SHARED_MAPPINGS)
        regions_refuse(SKIP_NO_ROOM);
    if (shared_mapping_count < MOST_SHARED_MAPPINGS)
        shared_mappings[shared_mapping_count++] = mapping;
    lock_release(&lock);
}

void regions_forget_context(word context)
{
    lock_take(&lock);
    for (size_t i = count; i--;)
        if (regions[i].context == context)
            regions[i] = regions[--count];
    lock_release(&lock);
}

void regions_note_variable(word start)
{
    variables[__atomic_fetch_add(&variable_count, 1, __ATOMIC_RELAXED) % MOST_VARIABLES] = start;
}

static bool is_variable(word start)
{
    for (size_t i = 0; i < smaller(variable_count, MOST_VARIABLES); i++)
        if (variables[i] == start)
            return true;
    return false;
}

void regions_refuse(enum check_outcome why)
{
    lasting_refusal = why;
}

enum check_outcome regions_refusal(void)
{
    return lasting_refusal;
}

static bool is_drivers_thread(long tasks, const char *id)
{
    char path[32] = "";
    char name[20] = "";
    text_append(path, sizeof path, id);
    text_append(path, sizeof path, "/comm");
    long file = SYSTEM(SYS_openat, tasks, path, O_RDONLY | O_CLOEXEC);
    SYSTEM(SYS_read, file, name, sizeof name - 1);
    SYSTEM(SYS_close, file);
    return text_after(name, "cuda-EvtHandlr") || text_after(name, "cuda0");
}

/* Another thread of the program's could write to managed memory while it is being put back. */
static bool is_alone(void)
{
    enum { ENTRY_SIZE_AT = 16, ENTRY_NAME_AT = 19 };
    static char entries[2048];
    if (survey.is_alone)
        return survey.is_alone > 0;
    long tasks = SYSTEM(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    long size = SYSTEM(SYS_getdents64, tasks, entries, sizeof entries);
    unsigned threads = 0;
    uint16_t step = 0;
    for (long at = 0; at < size; at += step) {
        const char *id = entries + at + ENTRY_NAME_AT;
        memory_copy(&step, entries + at + ENTRY_SIZE_AT, sizeof step);
        threads += *id != '.' && !is_drivers_thread(tasks, id);
    }
    SYSTEM(SYS_close, tasks);
    survey.is_alone = 2 * (threads == 1) - 1;
    return threads == 1;
}

struct place {
    word context, start, size;
    unsigned type, is_managed, device;
};

static struct place place_of(word address)
{
    enum { CONTEXT = 1, TYPE = 2, IS_MANAGED = 8, DEVICE = 9, RANGE = 11, SIZE = 12 };
    static const int attributes[] = {CONTEXT, RANGE, SIZE, TYPE, IS_MANAGED, DEVICE};
    struct place place = {0};
    void *answers[] = {&place.context, &place.start,      &place.size,
                       &place.type,    &place.is_managed, &place.device};
    if (DRIVER(cuPointerGetAttributes, COUNT_OF(attributes), W(attributes), W(answers), address))
        return (struct place){0};
    return place;
}

/* Mapped memory cannot be touched until the program has given the GPU access to it. */
static bool is_accessible(const struct region *region)
{
    enum { LOCATION_DEVICE = 1, READ_AND_WRITE = 3 };
    const unsigned location[] = {LOCATION_DEVICE, survey.device};
    uint64_t access = 0;
    return !region->mapping || (!DRIVER(cuMemGetAccess, W(&access), W(location), region->start) &&
                                access == READ_AND_WRITE);
}

/* The driver is asked each time, since reading memory that has gone would end the program. */
static void sort_out(struct region *region)
{
    struct place place = place_of(region->start + region->size - 1);
    region->use = REGION_FOREIGN;
    region->refusal = SKIP_UNKNOWN_MEMORY;
    if (place.is_managed) {
        survey.managed_bytes += region->size;
        region->use = REGION_WATCHED;
        region->refusal = SKIP_MANAGED_MEMORY;
    } else if (place.type == ON_HOST) {
        region->refusal = SKIP_HOST_MEMORY;
        if (!region->mapping && region->context == survey.context &&
            region->size <= LARGEST_WATCHED_HOST && survey.host_bytes < MOST_WATCHED_HOST) {
            survey.host_bytes += region->size;
            region->use = REGION_WATCHED;
        }
    } else if (place.type == ON_DEVICE) {
        region->refusal = SKIP_SHARED_MEMORY;
        if (place.device == survey.device && (!place.context || place.context == survey.context) &&
            is_accessible(region))
            region->use = REGION_WATCHED;
    }
    bool is_private = place.type == ON_DEVICE && !place.is_managed;
    if (region->use == REGION_WATCHED && !region->is_shared &&
        (is_private || (place.is_managed && is_alone()))) {
        region->use = REGION_OWN;
        region->refusal = CHECK_DONE;
    }
}

static void add_variable(word start, size_t size)
{
    if (surveyed_count < MOST_REGIONS)
        regions[surveyed_count++] =
            (struct region){start, size, .is_variable = true, .use = REGION_OWN};
}

enum check_outcome regions_survey(const struct kernel *kernel, word handle)
{
    if (lasting_refusal)
        return lasting_refusal;
    survey = (__typeof__(survey)){driver_context()};
    DRIVER(cuCtxGetDevice, W(&survey.device));
    DRIVER(cuDeviceGetAttribute, W(&survey.reaches_host), PAGEABLE_MEMORY_ACCESS, survey.device);
    for (surveyed_count = 0; surveyed_count < count; surveyed_count++)
        sort_out(&regions[surveyed_count]);
    if (survey.managed_bytes > MOST_MANAGED || (code_has(kernel, CODE_HAS_MANAGED) && !is_alone()))
        return SKIP_MANAGED_MEMORY;
    if (!code_variables(kernel, handle, add_variable) || surveyed_count == MOST_REGIONS)
        return SKIP_UNKNOWN_CODE;
    return CHECK_DONE;
}

struct region *regions_at(size_t index)
{
    if (index >= surveyed_count)
        return NULL;
    return &regions[index];
}

enum check_outcome regions_reach(word address, bool may_be_host, struct region **region)
{
    *region = NULL;
    /* The padding of a structure holds what was on the stack, which may be cuwhy's own addresses.
     */
    if (address < LOWEST_ADDRESS || address >> 56 || workspace_holds(address))
        return CHECK_DONE;
    for (size_t i = 0; i < surveyed_count; i++)
        if (address - regions[i].start < regions[i].size) {
            *region = &regions[i];
            return regions[i].refusal;
        }
    struct place place = place_of(address);
    if (place.is_managed)
        return SKIP_MANAGED_MEMORY;
    /* Some GPUs reach all of the host's memory. */
    if (place.type == ON_HOST ||
        (!place.type && survey.reaches_host && may_be_host && system_can_read(address)))
        return SKIP_HOST_MEMORY;
    if (!place.type)
        return CHECK_DONE;
    if (!is_variable(place.start) || place.context != survey.context ||
        address - place.start >= place.size || surveyed_count == MOST_REGIONS)
        return SKIP_UNKNOWN_MEMORY;
    *region = &regions[surveyed_count];
    add_variable(place.start, place.size); /* another module's */
    return CHECK_DONE;
}

bool regions_is_managed(word address)
{
    return place_of(address).is_managed;
}
