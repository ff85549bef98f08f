/* Brings a snapshot of an earlier format up to the present one. */
#pragma once

#include <jansson.h>

/* It changes the JSON, before the shapes read it. What is malformed is left for them to refuse. */
void migrate_snapshot(json_t *document, json_int_t format);
