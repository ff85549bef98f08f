/* Names the image's layers in the findings, and points fixes at its start-up script. */
#pragma once

#include "judge/judge.h"

void image_advise(struct judge *judge);
