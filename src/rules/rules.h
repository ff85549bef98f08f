/* Evidence in, findings out. No rule reads or writes anything. */
#pragma once

#include "evidence/evidence.h"

struct conclusions rules_apply(const struct evidence *evidence);
