#pragma once

#include "evidence/shape.h"

extern const struct shape evidence_shape;

/* For the files that define shapes. */
extern const struct shape process_image_shape, run_shape, proof_shape, verification_shape;
extern const char severities[];

#define MEMBER(type, member) (((struct type *)0)->member)
#define ONE(type, member, kind)                                                                    \
#member, offsetof(struct type, member), sizeof(__typeof__(MEMBER(type, member))), FIELD_##kind
#define LIST(type, member, kind)                                                                   \
#member, offsetof(struct type, member), sizeof(__typeof__(*MEMBER(type, member).items)),       \
        FIELD_##kind, true
