/* What the findings about a program's own kernels share. */
#pragma once

#include "judge/judge.h"

/* One incident, and the processes that had the like of it. */
struct occurrence {
    const struct incident *incident;
    traced_list processes;
};
typedef VEC(struct occurrence *) occurrence_list;

typedef bool incident_filter(const struct traced_process *process, const struct incident *incident);
occurrence_list own_occurrences(const struct run *run, incident_filter *counts);
/* The title ends with the line of the launch, and the evidence starts with where that was. */
struct finding *own_add_finding(struct judge *judge, enum severity severity, const char *id,
                                const struct occurrence *occurrence, const char *title);
/* ", launched at train.py:12", or "" */
const char *own_launched_at(const struct incident *incident);
/* "argument 2 holds FP32, as the kernel declares" */
const char *own_describe_buffer(const struct incident *incident);
/* Adds a fix that runs the command again under `cuwhy verify` with these options. */
void own_add_verify(struct finding *finding, const struct run *run, const char *options,
                    const char *text);
/* The same under compute-sanitizer, if that is installed. */
void own_add_sanitizer(struct finding *finding, const struct run *run, const char *tool,
                       const char *text);
