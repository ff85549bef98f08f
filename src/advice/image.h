/* Fits an image's findings to the way that images are built. */
#pragma once

#include "judge/judge.h"

void image_advise(struct judge *judge);
