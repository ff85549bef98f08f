/* Puts a class path together from its jars, whether a command line, a POM or the JavaCPP cache
 * lists them. */
#pragma once

#include "collect/java/jars.h"

struct assembly {
    struct java *java;
    struct class_path *class_path;
    jar_list jars;
    struct map listed;
};

struct java *java_start(struct collector *collector);
struct assembly assembly_start(struct java *java);
void assembly_add_jar(struct assembly *assembly, struct jar *jar);
void assembly_add_contents(struct assembly *assembly);
void assembly_finish(struct assembly *assembly, enum severity ceiling);
void assembly_finish_built(struct assembly *assembly, const struct pom *pom);
bool java_knows_any(artifact_list artifacts);
