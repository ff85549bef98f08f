/* The commands that mend a Python environment. */
#pragma once

#include "judge/judge.h"

const char *python_advice_reinstall(const struct python_environment *python,
                                    const struct package *package);
/* The fix that installs a build of the framework for this driver and these GPUs, or NULL. */
struct fix *python_advice_build(const struct judge *judge, struct finding *finding,
                                const struct framework *framework);
