#include "kernels.h"

enum { NOT_SUPPORTED = 801, THREAD_SLOTS = 64 };

static const char *const symbols[] = {
#define DRIVER_FUNCTION(name, version) #name version,
#include "driver.inc"
#undef DRIVER_FUNCTION
};

static const int faults[] = {
#include "kernel-faults.inc"
};

typedef int any_function(word, word, word, word, word, word, word, word, word, word, word);
static void *functions[DRIVER_FUNCTION_COUNT];
/* The threads that are in such a call. Two may share a slot, which costs a stray line of the log.
 */
static word callers[THREAD_SLOTS];

static word *caller_slot(void)
{
    return &callers[(this_thread() * UINT64_C(0x9e3779b97f4a7c15) >> 40) % THREAD_SLOTS];
}

void driver_start(const struct object *library)
{
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        functions[i] = object_export(library, symbols[i]);
}

bool driver_has(enum driver_function function)
{
    return functions[function];
}

int driver_call(enum driver_function function, const word arguments[11])
{
    if (!functions[function])
        return NOT_SUPPORTED;
    __atomic_store_n(caller_slot(), this_thread(), __ATOMIC_RELAXED);
    int status = ((any_function *)functions[function])(
        arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5],
        arguments[6], arguments[7], arguments[8], arguments[9], arguments[10]);
    __atomic_store_n(caller_slot(), 0, __ATOMIC_RELAXED);
    return status;
}

bool kernels_are_calling(void)
{
    return __atomic_load_n(caller_slot(), __ATOMIC_RELAXED) == this_thread();
}

/* Every launch asks this, and it cannot fail, so it takes no detour. */
word driver_context(void)
{
    word context = 0;
    int (*get_current)(word *) = functions[cuCtxGetCurrent];
    if (get_current)
        get_current(&context);
    return context;
}

bool driver_is_fault(int status)
{
    for (size_t i = 0; status && i < COUNT_OF(faults); i++)
        if (faults[i] == status)
            return true;
    return false;
}
