/* What an image's NVIDIA_REQUIRE_* variables ask of any host. */
#pragma once

#include "judge/judge.h"

bool require_admits_gpu(const struct judge *judge, int sm);
/* From the terms on the driver that have no alternative; NULL for none. */
const char *require_lowest_driver(const struct judge *judge);
