/* What a plain program would load on this machine, when there is no target to ask. */
#pragma once

#include "collect/survey.h"

void machine_open_driver(struct survey *survey);
/* Those of the active toolkit; else the newest at hand. */
void machine_open_libraries(struct survey *survey, str_list components);
