/* Which package each library came from. */
#pragma once

#include "collect/collector.h"

/* Sets the package of every object whose origin shows. The system's databases take milliseconds to
 * read, so they are asked only with `thoroughly`. */
void origins_assign(struct collector *collector, bool thoroughly);
