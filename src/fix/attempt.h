/* One repetition of the whole check, under a change. */
#pragma once

#include "diagnose/diagnose.h"
#include "fix/change.h"
#include "fix/stock.h"

typedef VEC(const struct finding *) finding_pointers;

/* What all attempts for one target share. */
struct workshop {
    struct diagnosis_request request;
    const char *link_folder;
    struct change start;
    const struct attempt *origin;                        /* the target as it is */
    struct map loaded_names, loaded_files, absent_names; /* of the origin */
    struct stock stock;
    const char *needs_link; /* a copy that nothing but a link can bring in */
    struct map refusals;    /* by a suspect's name: why a copy was not even tried */
    size_t work;            /* objects examined so far */
};

struct attempt {
    struct change change;
    const char *advice; /* the words of the rule that proposed all of it */
    const struct diagnosis *diagnosis;
    object_list objects;
    object_list newcomers;   /* those that load from another file than in the origin, or only now */
    finding_pointers alarms; /* errors and warnings */
    finding_pointers fresh;  /* those that the origin has not */
    finding_pointers mended; /* those of the origin that are gone */
    const char *lost;        /* a library that loaded before, and is missing now */
    int trouble;             /* the weight of the alarms */
    int burden;              /* how invasive the change is */
};

void attempt_set_origin(struct workshop *workshop, const struct diagnosis *diagnosis);
/* NULL when the target cannot be checked under it. */
struct attempt *attempt_make(struct workshop *workshop, const struct change *change);
/* It mends something, and breaks nothing. */
bool attempt_is_sound(const struct attempt *attempt);
