/* One frame of a stack, native or Python's, and whose code it is. */
#pragma once

#include "base/str.h"

/* As in the table `frame-owners`. */
enum owner {
    OWNER_USER,
    OWNER_OTHER,
    OWNER_STUB,        /* generated to launch a kernel */
    OWNER_CUDA,        /* the driver, or the shared runtime */
    OWNER_INTERPRETER, /* CPython's own C code */
    OWNER_EVALUATOR,   /* the part of that which runs Python's frames */
    OWNER_CUWHY,
};

struct frame {
    const char *function; /* NULL when no symbol covers the address */
    const char *object;   /* a path; NULL for Python's frames and for code in no file */
    const char *file;     /* of the source, or NULL */
    unsigned line;
    enum owner owner;
    bool is_python;
    bool is_entry; /* of Python's: it was called from C */
};
typedef VEC(struct frame) frame_list;

enum owner frame_owner(const struct frame *frame);
/* "main (app.c:12)", "cuInit (libcuda.so.1)", "barrier (torch/distributed/utils.py:40)" */
const char *frame_text(const struct frame *frame);
/* A symbol's qualified name, without its types and template arguments. */
const char *frame_function(const char *symbol);
