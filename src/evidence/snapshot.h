/* Evidence as versioned JSON. Snapshots are users' data: every later cuwhy must open them. */
#pragma once

#include "base/bytes.h"
#include "evidence/evidence.h"
#include "evidence/shape.h"

enum { SNAPSHOT_FORMAT = 2, SNAPSHOT_LARGEST_MIB = 256, SNAPSHOT_HEAD = 4096 };

/* Every text passes through `filter`, which may be NULL. */
const char *snapshot_write(const struct evidence *evidence, text_filter *filter, void *context);
/* Whether a file that starts so is meant to be a snapshot. */
bool snapshot_has_mark(struct bytes head);
/* It checks what holds for every kind of target. saved_parse adds the checks of each kind. */
bool snapshot_read(struct bytes text, struct evidence *evidence, struct error *error);
/* The JSON Schema of the present format. `subjects` are the words for the kinds of target. */
const char *snapshot_schema(str_list subjects);
