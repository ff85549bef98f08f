/* Tells what a target is by its content, and hands it to its collector. */
#pragma once

#include "collect/collector.h"
#include "diagnose/diagnose.h"

bool target_collect(const struct diagnosis_request *request, struct collector *collector,
                    struct error *error);
