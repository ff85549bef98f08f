/* What the tables say of bytedeco's and ND4J's artifacts. */
#pragma once

#include "evidence/java.h"
#include "facts/table.h"

/* The coordinates in a jar's file name. */
struct artifact java_parse_file_name(const char *name);
/* The row of `java-artifacts`, or NULL. */
const struct row *java_kind(const struct artifact *artifact);
/* "1.5.7" for a preset of version "11.6-8.3-1.5.7", and for JavaCPP itself; else NULL. */
const char *java_javacpp_version(const struct artifact *artifact);
/* The artifact with one of NVIDIA's libraries, for a version of the CUDA preset (which may be
 * NULL). */
struct artifact java_redist_for(const char *soname, const char *version, const char *platform);
/* Whether an artifact is a jar of NVIDIA's libraries that should hold this one. */
bool java_redist_holds(const struct artifact *artifact, const char *soname, const char *platform);
/* What an aggregating artifact brings for this platform. */
artifact_list java_implied_by(const struct artifact *artifact, const char *platform);
