/* An autotuner chooses kernels by the time between two events, and its choice changes the bits of
 * the result. So cuwhy does not wait for the launches that follow an event which keeps time. */
#include "kernels.h"

enum { SLOTS = 1 << 14, TIMED_LAUNCHES = 4, DISABLE_TIMING = 2 };

/* Of two events that share a slot, the later is kept. */
static word timers[SLOTS];
static int launches_left;

static word *slot_of(word event)
{
    return &timers[(event >> 4) % SLOTS];
}

void timing_note_event(word event, unsigned flags)
{
    if (!(flags & DISABLE_TIMING))
        *slot_of(event) = event;
    else if (*slot_of(event) == event)
        *slot_of(event) = 0;
}

void timing_note_record(word event)
{
    if (*slot_of(event) == event)
        launches_left = TIMED_LAUNCHES;
}

bool timing_takes_launch(void)
{
    return launches_left > 0 && launches_left--;
}
