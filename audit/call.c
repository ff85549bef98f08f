/* An intercepted call, which can be made any number of times. */
#include "audit.h"

/* No watched function takes more than this from the stack; a function ignores the surplus. */
#define WORDS(from, at)                                                                            \
    from[at], from[(at) + 1], from[(at) + 2], from[(at) + 3], from[(at) + 4], from[(at) + 5]
#define SIX long, long, long, long, long, long
#if defined(__x86_64__)
#define IN_REGISTERS(registers) WORDS(registers, 0)
#define REGISTERS SIX
#else
#define IN_REGISTERS(registers) WORDS(registers, 0), registers[6], registers[7]
#define REGISTERS SIX, long, long
#endif

long call_make(const struct call *call)
{
    void *target = system_pointer(call->target);
    const long *stack = call->stack;
    if (!stack)
        return ((long (*)(REGISTERS))target)(IN_REGISTERS(call->registers));
    /* The table `kernel-calls` has the frequent ones, and none of those takes more. */
    if (call->event != OTHER_CALL)
        return ((long (*)(REGISTERS, SIX))target)(IN_REGISTERS(call->registers), WORDS(stack, 0));
    return ((long (*)(REGISTERS, SIX, SIX, SIX, SIX, SIX))target)(
        IN_REGISTERS(call->registers), WORDS(stack, 0), WORDS(stack, 6), WORDS(stack, 12),
        WORDS(stack, 18), WORDS(stack, 24));
}
