/* Fixes that install a library. */
#pragma once

#include "evidence/object.h"

/* A fix for each package manager that has the soname. `cuda` is the release to prefer and
 * `at_least` the lowest version that will do; either may be NULL. The finding's objects must be
 * there already, since they tell which manager owns the library. */
void install_advise(struct finding *finding, const char *soname, const char *cuda,
                    const char *at_least);
/* Whether one of the finding's fixes installs with this manager. */
bool install_is_advised(const struct finding *finding, const char *manager);
