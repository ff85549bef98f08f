/* The evidence lines and phrases that findings share. */
#pragma once

#include "evidence/evidence.h"

/* "cuBLAS 13.3.0", or the file name of a library that the tables do not know. */
const char *describe_library(const struct object *object);
/* The same as a KEY: its kind and version, or its file name. */
const char *library_key(const struct object *object);
/* "cuBLAS", or "own kernels". */
const char *gpu_test_layer_title(const struct gpu_test *test);
/* A line for each, in columns: name, version, path, and why that copy won. */
void describe_objects(struct finding *finding, object_list objects);
void describe_object(struct finding *finding, const struct object *object);
void describe_pair(struct finding *finding, const struct object *a, const struct object *b);
/* Also names the target of a symbolic link, for faults that the link causes. */
void describe_with_link(struct finding *finding, const struct object *object);
/* The other copies of it, and why each did not load. */
void describe_copies(struct finding *finding, const struct object *object);
/* Who needs it, up to the target. */
void describe_chain(struct finding *finding, const struct object *object);

enum { STATUS_INSUFFICIENT_DRIVER = 35, STATUS_NO_DEVICE = 100 };
/* The runtime's number and its own message for it. */
const char *describe_status(int code);
