/* Intercepts the functions of the traced-calls table. It never changes an argument or a result,
 * except for the addresses that cuGetProcAddress returns. */
#include "audit.h"
#include "thunks.h"

enum action {
    NONE,
    REAP,
    EXECUTE,
    ASK_TERMINAL,
    SET_TERMINAL,
    READ_MODES,
    CHECK, /* from here to JOIN, a result other than 0 is a failure */
    LOOK_UP,
    START_DRIVER,
    SWITCH_GPU,
    USE_GPU,
    JOIN,
    MPI_ASK,
    MPI_START, /* from here on, the rank may wait for others */
    MPI_END,
    MPI_ABORT,
    MPI_WAIT,
    MPI_POLL,
};

static const struct rule {
    const char *library, *name;
    enum action action;
    int argument;
} rules[] = {
#include "traced-calls.inc"
};

static struct slot {
    uintptr_t target;
    const struct rule *rule; /* set last */
    const struct object *owner;
    const struct memory_call *memory; /* NULL outside the driver */
    char name[sizeof((struct progress *)0)->call];
    enum kernel_event event;
    bool is_drivers, is_per_thread;
} slots[THUNK_COUNT];

static struct progress *progress;

const char *calls_library_of(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_after(name, rules[i].library))
            return rules[i].library;
    return NULL;
}

static const struct rule *rule_for(const char *library, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_fits(rules[i].name, name) && (!library || text_equal(rules[i].library, library))) {
            if (!rules[i].action)
                return NULL;
            return &rules[i];
        }
    return NULL;
}

static const char *plain_name(const char *name)
{
    return name + (text_after(name, "PMPI_") != NULL);
}

static uintptr_t watch(const struct object *owner, const char *name, uintptr_t address,
                       bool is_per_thread)
{
    enum { MOST_PROBES = 64 };
    name = plain_name(name);
    const struct rule *rule = NULL;
    if (owner->library)
        rule = rule_for(owner->library, name);
    if (!rule || !address || address - (uintptr_t)thunks < THUNK_COUNT * THUNK_SIZE)
        return address;
    for (size_t i = 0; i < MOST_PROBES; i++) {
        size_t at = ((address * UINT64_C(0x9e3779b97f4a7c15) >> 40) + i) % THUNK_COUNT;
        struct slot *slot = &slots[at];
        if (__sync_bool_compare_and_swap(&slot->target, 0, address)) {
            slot->owner = owner;
            slot->is_drivers = text_equal(owner->library, "libcuda.so");
            if (slot->is_drivers)
                slot->memory = memory_call_named(name);
            text_append(slot->name, sizeof slot->name, name);
            slot->event = kernels_event_of(name);
            slot->is_per_thread = is_per_thread;
            __atomic_store_n(&slot->rule, rule, __ATOMIC_RELEASE);
        }
        if (slot->target == address && __atomic_load_n(&slot->rule, __ATOMIC_ACQUIRE) == rule)
            return (uintptr_t)thunks + at * THUNK_SIZE;
    }
    write_remove_mark(RECORD_WITHIN_LIMITS);
    return address;
}

uintptr_t calls_watch(const struct object *owner, const char *name, uintptr_t address)
{
    const char *ending = name + text_length(name);
    while (ending > name && *ending != '_')
        ending--;
    return watch(owner, name, address, text_equal(ending, "_ptsz") || text_equal(ending, "_ptds"));
}

void calls_redirect_slots(void)
{
#if defined(__x86_64__)
    enum { GLOBAL_DATA = R_X86_64_GLOB_DAT };
#else
    enum { GLOBAL_DATA = R_AARCH64_GLOB_DAT };
#endif
    struct object *object;
    for (size_t i = 0; (object = objects_at(i)); i++) {
        if (!object->map || !object->segment_count ||
            __atomic_exchange_n(&object->is_redirected, true, __ATOMIC_RELAXED))
            continue;
        const char *name;
        const ElfW(Rela) * entry;
        for (size_t at = 0; (entry = object_relocation(object, GLOBAL_DATA, &at, &name));) {
            uintptr_t *place = system_pointer(object->map->l_addr + entry->r_offset);
            if (name[0] == '_' || !rule_for(NULL, plain_name(name)))
                continue;
            const struct object *owner = objects_holding(*place);
            if (!owner || owner == object || !owner->library)
                continue;
            const ElfW(Sym) *symbol = object_definition(owner, name);
            if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
                object_write(object, place, calls_watch(owner, name, *place));
        }
    }
}

static bool is_world(const struct object *mpi, long handle)
{
    enum { MPICH_WORLD = 0x44000000, STANDARD_WORLD = 0x101 };
    static void *open_mpi_world;
    if ((int)handle == MPICH_WORLD || handle == STANDARD_WORLD)
        return true;
    /* A program keeps its own copy of the variable. */
    if (!open_mpi_world)
        open_mpi_world = object_export(objects_at(0), "ompi_mpi_comm_world");
    if (!open_mpi_world)
        open_mpi_world = object_export(mpi, "ompi_mpi_comm_world");
    return open_mpi_world && handle == (long)open_mpi_world;
}

static void enter_mpi(const struct slot *slot, long argument)
{
    enum action action = slot->rule->action;
    if (action == MPI_START && !progress)
        progress = write_map_progress();
    if (action < MPI_WAIT)
        WRITE_ONCE("enter", slot->name, NUMBER((int)argument));
    else if (argument)
        gpu_note_buffer(slot->name, argument);
    if (!progress || __atomic_fetch_add(&progress->depth, 1, __ATOMIC_RELAXED))
        return;
    progress->calls += action != MPI_POLL;
    for (size_t i = 0; (progress->call[i] = slot->name[i]);)
        i++;
}

static void before(const struct slot *slot, long argument)
{
    switch (slot->rule->action) {
    case EXECUTE:
        if (system_can_read((uintptr_t)argument))
            WRITE_ONCE("execute", system_pointer((uintptr_t)argument), slot->name);
        break;
    case ASK_TERMINAL: terminal_take((int)argument, false); break;
    case SET_TERMINAL: terminal_take((int)argument, true); break;
    case START_DRIVER: gpu_start(slot->owner); break;
    case JOIN:
        if ((int)argument > 1)
            gpu_note_join();
        break;
    default:
        if (slot->rule->action >= MPI_START)
            enter_mpi(slot, argument);
    }
}

static void note_failure(const struct slot *slot, int status, uintptr_t caller)
{
    unsigned times = write_count(((uintptr_t)slot * 1009 + (unsigned)status) * 1000003 + caller);
    if (times == 1 || times == 10 || times == 1000)
        WRITE("fail", slot->name, NUMBER(status), object_path(objects_holding(caller)),
              NUMBER(times));
}

static void note_end(int pid, const int *status)
{
    enum { MOST_ENDS = 1024, STOPPED = 0x7f, CONTINUED = 0xffff };
    static unsigned ends;
    if (pid > 0 && status && *status && (*status & 0xff) != STOPPED && *status != CONTINUED &&
        __atomic_load_n(&ends, __ATOMIC_RELAXED) < MOST_ENDS &&
        __atomic_add_fetch(&ends, 1, __ATOMIC_RELAXED))
        WRITE("reap", NUMBER(pid), NUMBER(*status));
}

static void after(const struct slot *slot, const long *arguments, long argument, int result)
{
    enum { PER_THREAD_FORM = 2 };
    void *pointer = system_pointer((uintptr_t)argument);
    switch (slot->rule->action) {
    case REAP: note_end(result, pointer); break;
    case READ_MODES:
        if (!result)
            terminal_correct_modes((int)arguments[0], pointer);
        break;
    case LOOK_UP:
        if (!result && pointer)
            *(uintptr_t *)pointer = watch(slot->owner, system_pointer((uintptr_t)arguments[0]),
                                          *(uintptr_t *)pointer, arguments[3] & PER_THREAD_FORM);
        break;
    case SWITCH_GPU: gpu_note_switch(); break;
    case USE_GPU: gpu_note_use(); break;
    case MPI_ASK:
        if (!result && pointer && is_world(slot->owner, arguments[0]) &&
            write_count((uintptr_t)slot) == 1)
            WRITE("world", slot->name, NUMBER(*(int *)pointer));
        break;
    case MPI_START:
    case MPI_END: WRITE_ONCE("leave", slot->name); break;
    default: break;
    }
}

long calls_pass(size_t index, const long *registers, const long *stack, uintptr_t caller)
{
    const struct slot *slot = &slots[index];
    enum action action = slot->rule->action;
    long argument = 0;
    if (slot->rule->argument)
        argument = registers[slot->rule->argument - 1];
    before(slot, argument);
    if (slot->memory)
        memory_before(slot->memory, registers);
    bool is_counted = action >= MPI_START && progress;
    struct call call = {slot->target, registers, stack, slot->event, slot->is_per_thread};
    /* A coroutine may call libc right at the end of its stack. */
    if (action < CHECK)
        call.stack = NULL;
    long result;
    if (slot->is_drivers)
        result = kernels_pass(&call, slot->owner);
    else
        result = call_make(&call);
    if (is_counted)
        __atomic_fetch_sub(&progress->depth, 1, __ATOMIC_RELAXED);
    after(slot, registers, argument, (int)result);
    if ((int)result && action >= CHECK && action <= JOIN)
        note_failure(slot, (int)result, caller);
    if (slot->memory)
        memory_after(slot->memory, slot->name, registers, (int)result);
    return result;
}
