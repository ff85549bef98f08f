/* The pipeline of `verify`: a check, then the numerical tests on what it says will load. */
#pragma once

#include "diagnose/diagnose.h"
#include "verify/verify.h"

struct diagnosis *diagnose_numbers(const struct diagnosis_request *request,
                                   const struct verify_request *tests, struct error *error);
