/* The packages that provide a soname. */
#pragma once

#include "evidence/action.h"

/* An install for each package manager that has it; those that need no root come first. `cuda` is
 * the release to prefer and `at_least` the lowest version of the library that will do; either may
 * be NULL. */
action_list packages_providing(const char *soname, const char *cuda, const char *at_least);
/* An install from the manager's usual source of NVIDIA's packages, such as conda-forge. `specs` are
 * words for package_spec_parse. */
struct action packages_install(const char *manager, const char *specs);
/* The row of the table `installers` that handles a kind of `struct package`, or NULL. */
const struct row *packages_installer_of(const char *package_manager);
