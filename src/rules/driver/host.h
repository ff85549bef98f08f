/* What the rules for `verify` share with those for the machine. */
#pragma once

#include "judge/judge.h"

/* A finding for a driver that does not start. `api` is a word of the table `driver-statuses`. */
void host_report_status(struct judge *judge, const char *api, const char *call, int status);
