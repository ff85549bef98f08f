/* Which package each library came from. */
#pragma once

#include "collect/survey.h"

/* Sets the package of every object whose origin shows. The system's databases take milliseconds to
 * read, so they are asked only with `thoroughly`. */
void origins_assign(struct survey *survey, bool thoroughly);
