/* cuwhy's end of audit/kernels/question.h. */
#pragma once

#include <sys/types.h>

#include "audit/kernels/question.h"
#include "base/bytes.h"
#include "base/str.h"

struct received_part {
    struct part head;
    struct bytes bytes;
};

/* It is on the heap, and lasts until it is answered. */
struct asked {
    int socket;
    pid_t pid; /* as cuwhy sees it */
    struct question question;
    struct received_part *parts;
    size_t part_count;
};

/* From then on, a question raises SIGIO. */
void questions_signal(int listener);
/* False when nobody is asking. */
bool questions_next(int listener, struct asked *asked);
void questions_answer(struct asked *asked, struct answer answer, str_list texts);

#define ASKED_EACH(it, asked)                                                                      \
    for (const struct received_part *it = (asked)->parts;                                          \
         it && it < (asked)->parts + (asked)->part_count; it++)
/* The first of its kind; empty if there is none. */
struct bytes asked_part(const struct asked *asked, enum sent_kind kind);
/* In the arena. */
const char *asked_text(struct bytes part);
size_t asked_pointer_count(const struct asked *asked);
/* Zero past the last. */
struct pointer asked_pointer(const struct asked *asked, size_t index);
