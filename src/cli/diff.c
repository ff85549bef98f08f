#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "base/progress.h"
#include "cli/session.h"
#include "diagnose/targets/saved.h"
#include "report/report.h"

struct gathering {
    member_list members;
    str_list hosts; /* one for each member; NULL for a live target */
    struct comparison failures;
    bool has_folder, writes_over_input;
};

static void add_member(struct gathering *gathering, const struct options *options,
                       struct diagnosis_request *request, struct job job)
{
    struct diagnosis diagnosis = {0};
    struct error error;
    progress_show(-1, "%zu read; now %s", gathering->members.count, job.argument);
    request->target = job.argument;
    request->meaning = job.meaning;
    if (!diagnose_collect(request, &diagnosis.evidence, &error)) {
        command_fail("%s", error.message);
        VEC_PUSH(gathering->failures.unread, (struct unchecked){job.argument, error.message});
        return;
    }
    gathering->writes_over_input |=
        options->output && session_is_input(options->output, &diagnosis);
    VEC_PUSH(gathering->members,
             (struct member){
                 job.meaning == TARGET_BY_CONTENT
                     ? job.argument
                     : str_format("%s %s", job.meaning == TARGET_IS_PID ? "process" : "class path",
                                  job.argument),
                 traits_of(&diagnosis.evidence)});
    VEC_PUSH(gathering->hosts, diagnosis.evidence.snapshot ? diagnosis.evidence.host : NULL);
}

static bool are_distinct(str_list names)
{
    struct map seen = {0};
    VEC_EACH(name, names) {
        if (!*name || map_get(&seen, *name))
            return false;
        map_put(&seen, *name, &seen);
    }
    return true;
}

/* Two targets go by their arguments; many, by their hosts' names, else by their files'. */
static void name_members(struct gathering *gathering)
{
    if (gathering->members.count <= 2 && !gathering->has_folder)
        return;
    str_list stems = {0};
    VEC_EACH(member, gathering->members) {
        const char *name = path_name(member->name);
        VEC_PUSH(stems,
                 str_ends(name, ".json") ? str_slice(name, strlen(name) - strlen(".json")) : NULL);
    }
    str_list names = are_distinct(gathering->hosts) ? gathering->hosts
                     : are_distinct(stems)          ? stems
                                                    : (str_list){0};
    for (size_t i = 0; i < names.count; i++)
        gathering->members.items[i].name = names.items[i];
}

static enum exit_status report(const struct options *options, const struct comparison *comparison,
                               struct redaction *redaction)
{
    static comparison_writer *const writers[] = {report_text_comparison, report_json_comparison,
                                                 report_markdown_comparison,
                                                 report_html_comparison};
    FILE *out = session_open_output(options);
    if (!out)
        return EXIT_UNUSABLE;
    struct report_style style = session_style(options, out, VIEW_SUMMARY);
    style.redaction = redaction;
    writers[options->format](out, comparison, &style);
    if (!session_close_output(options, out) || comparison->unread.count)
        return EXIT_UNUSABLE;
    return comparison->differences.count ? EXIT_FOUND_ERRORS : EXIT_CLEAN;
}

static enum exit_status run(const struct options *options)
{
    struct diagnosis_request request;
    struct error error;
    struct gathering gathering = {0};
    if (!session_start(options, &request, &error))
        return command_fail("%s", error.message);
    request.wants_origins = request.wants_everything = true;
    job_list jobs = session_jobs(options);
    VEC_EACH(job, jobs) {
        if (!job->argument)
            break;
        str_list paths =
            job->meaning == TARGET_BY_CONTENT
                ? saved_in_folder(request.fs,
                                  path_join(request.environment.working_folder, job->argument))
                : (str_list){0};
        gathering.has_folder |= paths.count > 0;
        VEC_EACH_POINTER(path, paths)
            add_member(&gathering, options, &request,
                       (struct job){path_join(job->argument, path_name(path))});
        if (!paths.count)
            add_member(&gathering, options, &request, *job);
    }
    if (gathering.members.count < 2)
        return command_fail("diff needs two targets that can be read, or a folder of snapshots");
    if (gathering.writes_over_input)
        return command_fail("will not write over %s, which is being examined", options->output);
    name_members(&gathering);
    /* Before the names are joined into ranges. */
    struct redaction *redaction = session_style(options, stdout, VIEW_SUMMARY).redaction;
    for (size_t i = 0; redaction && i < gathering.hosts.count; i++)
        redaction_add_host(redaction, gathering.hosts.items[i]);
    VEC_EACH(member, gathering.members)
        member->name = redact(member->name, redaction);
    struct comparison comparison = compare(gathering.members);
    comparison.unread = gathering.failures.unread;
    return report(options, &comparison, redaction);
}

const struct command command_diff = {
    .name = "diff",
    .arguments = "A B...",
    .summary = "show what differs between snapshots, targets or nodes",
    .description = "Compares snapshots, a folder of them, or any targets: libraries and their "
                   "origins, the driver,\n"
                   "the GPUs and the stack's settings, the most telling first. Equal nodes are "
                   "grouped. It exits\n"
                   "1 when something differs.",
    .run = run,
};
