/* The questions that tell of something wrong. */
#pragma once

#include "collect/kernels/subject.h"

/* difference.c: whether the difference counts. */
bool difference_note(struct subject *subject, const struct asked *asked);

/* not_finite.c */
bool not_finite_is_real(struct subject *subject, const struct asked *asked);
enum scanning not_finite_note(struct subject *subject, const struct asked *asked);
/* The program has a loss scaler. Gives whether it is about to skip this step. */
bool not_finite_note_scaler(struct subject *subject);

/* fault.c */
void fault_note(struct subject *subject, const struct asked *asked, const char *dump_path);
void fault_note_slow_launch(struct subject *subject, const struct asked *asked);
void fault_note_refusal(struct subject *subject, const struct asked *asked);
/* A failed assertion prints its own line. */
void fault_read_output(struct kernel_activity *activity, struct bytes output);
