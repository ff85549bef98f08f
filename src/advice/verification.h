/* Fixes for a fault that the numerical tests found. */
#pragma once

#include "judge/judge.h"

/* By the finding's culprit. `failed_gpus` are numbers; `may_be_card` is for a library's fault that
 * a card could cause too. */
void verification_advise(const struct judge *judge, struct finding *finding, str_list failed_gpus,
                         bool may_be_card);
