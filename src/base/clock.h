#pragma once

/* Monotonic time, for measuring durations. */
long clock_ms(void);
/* Microseconds since 1970, for ordering events, also across machines. */
long clock_wall(void);
