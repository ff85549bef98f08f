/* Evidence and fixes for an artifact that is missing or has the wrong version. */
#pragma once

#include "judge/judge.h"

bool java_is_damaged(const struct class_path *class_path, const struct artifact *wanted);
/* "is not declared in pom.xml", "is declared in pom.xml, but is not in the built jar", ... */
const char *java_absence(const struct class_path *class_path, const struct artifact *wanted);
/* The evidence for that, and the fixes: the lines that declare it, or how to have it packed. */
void java_advise_adding(const struct class_path *class_path, struct finding *finding,
                        const struct artifact *wanted);
void java_advise_pinning(struct finding *finding, const struct artifact *artifact,
                         const char *version);
/* Where it is, and by which dependencies it came in. */
void java_describe(struct finding *finding, const struct artifact *artifact);
