/* Which variables of the environment may be saved and compared. */
#pragma once

#include "base/environment.h"

enum variable_use { VARIABLE_NEVER, VARIABLE_KEPT, VARIABLE_PRESENT, VARIABLE_COMPARED };

/* `setting` is NAME=VALUE. */
enum variable_use variable_use(const char *setting);
str_list variables_to_keep(str_list settings);
