#include "diagnose/run.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/kernels/watch.h"
#include "collect/log/log.h"
#include "collect/trace/monitor.h"
#include "collect/trace/trace.h"
#include "facts/secrets.h"
#include "facts/table.h"
#include "process/child.h"
#include "process/tracer.h"
#include "process/watch.h"

enum { LAST_OUTPUT = 4096, ENDS_SOON_MS = 30000 };

struct session {
    const struct diagnosis_request *request;
    const struct run_plan *plan;
    struct tracer tracer;
    struct watch watch;
    struct monitor monitor;
    struct kernel_watch kernels;
    long started;
};

/* The state of a command at one moment. */
struct look {
    struct trace trace;
    struct run *run;
    struct kept_output output;
    long time;
};

static struct look take_look(struct session *session, enum outcome outcome)
{
    const struct watch *watch = &session->watch;
    struct look look = {{.command = session->plan->command.items[0],
                         .pid = watch->pid,
                         .is_traced = session->tracer.module},
                        ARENA_NEW(struct run),
                        .time = clock_ms()};
    *look.run = (struct run){.outcome = outcome,
                             .code = WEXITSTATUS(watch->status),
                             .started = session->started,
                             .ended = clock_wall(),
                             .limit_ms = watch->plan.timeout_ms,
                             .folded_count = session->monitor.folded_count};
    if (WIFSIGNALED(watch->status))
        look.run->code = WTERMSIG(watch->status);
    if (outcome == OUTCOME_SILENT)
        look.run->limit_ms = watch->plan.silence_ms;
    if (outcome == OUTCOME_TIMEOUT || outcome == OUTCOME_SILENT)
        look.trace.idle = descendants_idle(relay_pid(watch->relay));
    if (run_has_stalled(look.run))
        look.trace.stopped = stacks_take(watch->pid, relay_pid(watch->relay));
    look.trace.records = records_read(session->tracer.records);
    shortages_add_looks(&session->monitor.memory, look.trace.records);
    look.trace.losses = records_losses(session->tracer.records);
    look.trace.temporary_folder = path_folder(session->tracer.folder);
    look.output = relay_kept(watch->relay);
    kernel_watch_collect(&session->kernels, look.trace.records, look.output.text);
    return look;
}

/* The middle of a long output is not kept, and so was not counted. */
static unsigned long line_in_whole_output(const struct kept_output *output, unsigned long line)
{
    if (line > output->lines_before_gap)
        return line + output->lines_in_gap;
    return line;
}

static void read_output(const struct session *session, struct collector *collector,
                        struct look *look)
{
    struct bytes text = look->output.text;
    struct bytes last = bytes_from(text, text.size - min_size(text.size, LAST_OUTPUT));
    look->trace.last_output = str_slice((const char *)last.data, last.size);
    if (run_has_stalled(look->run))
        look->run->last_line = pattern_capture("([^\\n\\r]{1,200})[^\\n\\r]*\\s*\\z",
                                               secrets_hide(look->trace.last_output));
    if (!session->plan->captures)
        collector_add_gap(collector, "the command's output", "--no-capture was given");
    if (look->output.has_gap)
        collector_add_gap(
            collector, "the middle of the command's output",
            "only its first and last 4 MB are read; `cuwhy explain` reads all of a log");
    struct log log = log_read_text(text);
    if (log.was_sampled || log.capped_at)
        collector_add_gap(collector, "some lines of the command's output",
                          "there are too many different messages of their kind");
    VEC_EACH_POINTER(clue, log.clues) {
        clue->line = line_in_whole_output(&look->output, clue->line);
        clue->last_line = line_in_whole_output(&look->output, clue->last_line);
    }
    if (log.clues.count)
        VEC_PUSH(look->run->outputs, (struct log){.clues = log.clues});
}

static void report(struct session *session, struct look *look)
{
    struct diagnosis *diagnosis = ARENA_NEW(struct diagnosis);
    struct collector *collector = diagnose_start(session->request, &diagnosis->evidence);
    collector->wants_build_ids = true;
    read_output(session, collector, look);
    trace_collect(collector, &look->trace, look->run);
    look->run->kernel_plan = kernel_watch_plan(&session->kernels, collector, look->run);
    diagnose_finish(session->request, collector);
    diagnose_judge(session->request, diagnosis);
    session->plan->report(diagnosis, session->plan->context);
}

static void forget(struct look *look)
{
    free((void *)look->output.text.data);
    *look = (struct look){0};
}

/* Returns the look from before the end, if one was taken. */
static struct look follow(struct session *session)
{
    struct watch *watch = &session->watch;
    struct look look = {0};
    for (;;) {
        switch (watch_next(watch)) {
        case WATCH_ENDED: return look;
        case WATCH_ASKED: kernel_watch_answer(&session->kernels); break;
        case WATCH_TICK:
            kernel_watch_answer(&session->kernels);
            monitor_step(&session->monitor);
            break;
        case WATCH_INTERRUPTED:
            /* At a second Ctrl-C the job has half ended, so the first look is kept. */
            if (!look.run || clock_ms() - look.time > ENDS_SOON_MS) {
                forget(&look);
                look = take_look(session, OUTCOME_INTERRUPTED);
            }
            break;
        case WATCH_SILENT: {
            struct look silent = take_look(session, OUTCOME_SILENT);
            relay_mute(watch->relay, true);
            report(session, &silent);
            relay_mute(watch->relay, false);
            forget(&silent);
            break;
        }
        case WATCH_TIMED_OUT:
            forget(&look);
            look = take_look(session, OUTCOME_TIMEOUT);
            watch_end_all(watch);
            return look;
        }
    }
}

bool diagnose_run(const struct diagnosis_request *request, const struct run_plan *plan, int *status,
                  struct error *error)
{
    struct session session = {request, plan, .started = clock_wall()};
    struct watch *watch = &session.watch;
    bool may_be_multi_node = row_is(
        table_match("wrappers", "pattern", path_name(plan->command.items[0])), "spreads", "yes");
    if (!tracer_prepare(&session.tracer, may_be_multi_node, error))
        return false;
    records_prepare(session.tracer.records);
    session.monitor.folder = session.tracer.records;
    session.monitor.memory.environment = &request->environment;
    if (!kernel_watch_prepare(&session.kernels, session.tracer.records, plan->kernels) &&
        plan->kernels.verifies) {
        tracer_remove(&session.tracer);
        return error_set(error, "no socket can be made in %s; set TMPDIR to another folder",
                         path_folder(session.tracer.folder));
    }
    if (!watch_start(
            watch,
            (struct watch_plan){plan->command,
                                tracer_settings(&session.tracer, request->environment.inherited),
                                plan->timeout_ms, plan->silence_ms, plan->captures, tracer_remove,
                                &session.tracer, .records = session.tracer.records},
            error)) {
        tracer_remove(&session.tracer);
        return false;
    }
    plan->on_start();
    kernel_watch_signal(&session.kernels);
    struct look look = follow(&session);
    kernel_watch_end(&session.kernels);
    watch_finish(watch);
    relay_flush(watch->relay);
    *status = watch->has_timed_out ? W_EXITCODE(RUN_TIMED_OUT, 0) : watch->status;
    /* If the command outlived Ctrl-C by long, its own end counts. */
    if (!look.run || (!watch->has_timed_out && clock_ms() - look.time > ENDS_SOON_MS)) {
        forget(&look);
        look = take_look(&session, WIFSIGNALED(watch->status) ? OUTCOME_SIGNAL : OUTCOME_EXIT);
    }
    /* Without the module, the loader would complain in each program that a daemon starts later. */
    if (watch_has_survivors(watch)) {
        session.tracer.keeps_module = true;
        relay_cancel_clean_up(watch->relay);
    }
    tracer_remove(&session.tracer);
    report(&session, &look);
    forget(&look);
    return true;
}
