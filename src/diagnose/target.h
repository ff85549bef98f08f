/* Tells what a target is by its content, and hands it to its collector. */
#pragma once

#include "collect/survey.h"
#include "diagnose/diagnose.h"

bool target_collect(const struct diagnosis_request *request, struct survey *survey,
                    struct error *error);
