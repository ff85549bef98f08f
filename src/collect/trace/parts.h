/* The saved parts of one job, such as `srun cuwhy run -o DIR/` leaves. */
#pragma once

#include "evidence/evidence.h"

/* Each must hold a run. Those of an earlier job are left out, and named. */
struct evidence parts_merge(evidence_list parts);
