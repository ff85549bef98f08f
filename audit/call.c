/* An intercepted call, which can be made any number of times. */
#include "audit.h"

/* No watched function takes more than this from the stack; a function ignores the surplus. */
#define WORDS(from, at)                                                                            \
    from[at], from[(at) + 1], from[(at) + 2], from[(at) + 3], from[(at) + 4], from[(at) + 5]
#define SIX long, long, long, long, long, long
#if defined(__x86_64__)
#define IN_REGISTERS(registers) WORDS(registers, 0)
typedef long any_function(SIX, SIX, SIX, SIX, SIX, SIX);
#else
#define IN_REGISTERS(registers) WORDS(registers, 0), registers[6], registers[7]
typedef long any_function(SIX, long, long, SIX, SIX, SIX, SIX, SIX);
#endif

long call_make(const struct call *call)
{
    static const long nothing[30];
    const long *stack = call->stack;
    if (!stack)
        stack = nothing;
    return ((any_function *)system_pointer(call->target))(
        IN_REGISTERS(call->registers), WORDS(stack, 0), WORDS(stack, 6), WORDS(stack, 12),
        WORDS(stack, 18), WORDS(stack, 24));
}
