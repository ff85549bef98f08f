#pragma once

#include "evidence/shape.h"

/* Of struct evidence, without a log and without the paths of its inputs. */
extern const struct shape evidence_shape;
