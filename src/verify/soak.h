/* Keeps all the GPUs multiplying, and compares every product on the device. */
#pragma once

#include "verify/lineup.h"

/* With the lineup's cuBLAS, or cuwhy's own kernel if it has none. Ctrl-C ends it early. */
void soak_run(const struct lineup *lineup, struct verification *verification, long duration_ms);
