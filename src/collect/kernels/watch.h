/* Answers the audit module's questions about kernels while a command runs, and keeps what they
 * tell as evidence. */
#pragma once

#include "base/map.h"
#include "collect/collector.h"
#include "collect/trace/records.h"

struct kernel_watch {
    struct kernel_plan plan;
    const char *folder;
    int listener;
    struct map subjects; /* by their tokens */
};

/* False if the module will not be able to ask. */
bool kernel_watch_prepare(struct kernel_watch *watch, const char *folder, struct kernel_plan plan);
/* From here on, a question raises SIGIO. */
void kernel_watch_signal(const struct kernel_watch *watch);
void kernel_watch_answer(struct kernel_watch *watch);
/* Processes that go on are no longer checked. */
void kernel_watch_end(struct kernel_watch *watch);
/* Gives each record's process its activity. The folder must still be there. */
void kernel_watch_collect(const struct kernel_watch *watch, record_list records,
                          struct bytes output);
/* The plan, with what the fixes need if some kernel of the run did wrong. */
struct kernel_plan kernel_watch_plan(const struct kernel_watch *watch,
                                     const struct collector *collector, const struct run *run);
