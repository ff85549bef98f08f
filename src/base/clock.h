#pragma once

/* For spans of time. */
long clock_ms(void);
/* Since 1970, in microseconds: for the order of events, also between machines. */
long clock_wall(void);
