/* Fixes that choose another toolkit or host compiler for a build. */
#pragma once

#include "judge/judge.h"

void toolchain_advise_switch(const struct judge *judge, struct finding *finding,
                             const struct toolkit *toolkit);
/* Offers the newest installed toolkit from `from` to `last` that this system can build with. Either
 * may be NULL. False when there is none. */
bool toolchain_advise_installed(const struct judge *judge, struct finding *finding,
                                const char *from, const char *last);
/* Offers the best installed compiler that the active toolkit accepts. */
void toolchain_advise_compiler(const struct judge *judge, struct finding *finding);
