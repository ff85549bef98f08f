/* The reference pages, from the same data as `help`. The format is FORMAT_MARKDOWN or FORMAT_MAN.
 */
#pragma once

#include "cli/options.h"

void manual_commands(enum format format);
void manual_findings(enum format format);
