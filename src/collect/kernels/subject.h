/* A process that asks about its kernels, and those kernels. */
#pragma once

#include "collect/kernels/questions.h"
#include "collect/kernels/values.h"
#include "facts/kernel_names.h"

struct watched_kernel {
    struct kernel_name name;
    struct type_hints hints;                 /* without a declared type */
    VEC(const struct value_type *) declared; /* for each parameter; NULL where it has none */
    bool fills, writes_infinity;
    struct incident *slow_launch; /* one that had not ended when cuwhy stopped waiting */
    unsigned reported;            /* a bit for each special value */
};

struct subject {
    const char *token;
    struct kernel_activity activity;
    VEC(struct watched_kernel *) kernels; /* by their numbers; some are NULL */
    bool has_filled_nan, has_passed_nan;
};

struct watched_kernel *subject_add_kernel(struct subject *subject, uint32_t number,
                                          const char *symbol);
/* The one that a question is about, or NULL. */
struct watched_kernel *subject_kernel(const struct subject *subject, const struct asked *asked);
/* For the buffer of one of the question's pointers; a negative one stands for none. */
struct type_hints subject_hints(const struct watched_kernel *kernel, const struct asked *asked,
                                ptrdiff_t pointer);
/* An incident at the launch in which the asking thread is. It takes that thread's stack. */
struct incident subject_incident(enum incident_kind kind, const struct kernel_name *name,
                                 const struct asked *asked);
void subject_set_buffer(struct incident *incident, const struct asked *asked, ptrdiff_t pointer,
                        struct typing typing);
