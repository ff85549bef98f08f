/* The first line of a report: what the target is. */
#include "report/text.h"

static const char *counted(size_t count, const char *one, const char *several)
{
    return str_format("%zu %s", count, count == 1 ? one : several);
}

static const char *describe_process(const struct process_model *process)
{
    static const char *const kinds[] = {[PROCESS_PROGRAM] = "program",
                                        [PROCESS_STATIC_PROGRAM] = "static program",
                                        [PROCESS_LIBRARY] = "library",
                                        [PROCESS_RUNNING] = "program",
                                        [PROCESS_OBJECT] = "object"};
    size_t loaded = 0;
    bool has_cuda = process_uses_driver(process);
    VEC_EACH_POINTER(object, process->objects) {
        loaded += object->state == OBJECT_LOADED && object->via != VIA_TARGET;
        has_cuda |= object->identity.component && !object->is_aside;
    }
    if (!process->processor)
        return NULL;
    bool is_running = process->kind == PROCESS_RUNNING;
    return str_format("%s %s%s%s, %s %s%s", process->processor,
                      str_or(kinds[process->kind], "program"), is_running ? " " : "",
                      is_running ? process->objects.items[0]->path : "",
                      is_running ? "has loaded" : "loads", counted(loaded, "library", "libraries"),
                      has_cuda ? "" : ", none of them CUDA's");
}

static const char *describe_python(const struct python_environment *python)
{
    const char *modules = counted(python->module_count, "extension module", "extension modules");
    if (str_equal(python->kind, "wheel"))
        return str_format("a wheel with %s", modules);
    if (!python->version)
        return str_format("%s environment, %s", python->kind,
                          python->module_count ? modules : "without Python");
    return str_format("%s environment, Python %s, %s", python->kind, python->version, modules);
}

static const char *describe_java(const struct evidence *evidence)
{
    const struct class_path *first =
        evidence->class_paths.count ? evidence->class_paths.items[0] : NULL;
    if (!first || first->source == JAVA_CACHE)
        return str_format("the JavaCPP cache, with %s of the CUDA preset",
                          counted(evidence->class_paths.count, "version", "versions"));
    if (first->source == JAVA_POM)
        return str_format("a Maven project with %s",
                          counted(first->artifacts.count, "dependency", "dependencies"));
    return counted(first->jar_count, "jar", "jars");
}

static const char *describe_run(const struct run *run)
{
    size_t ranks = 0;
    str_list hosts = {0};
    VEC_EACH_POINTER(process, run->processes) {
        ranks += process->is_the_rank;
        str_list_add_once(&hosts, process->host);
    }
    return str_format(
        "%s, with %s%s", run_describe(run),
        ranks ? counted(ranks, "rank", "ranks")
              : counted(run->processes.count + run->folded_count, "process", "processes"),
        hosts.count > 1 ? str_format(" on %zu nodes", hosts.count) : "");
}

static const char *describe(const struct evidence *evidence)
{
    const struct link_input *input = evidence->link_input;
    if (evidence->log)
        return str_format("a log of %s", counted(evidence->log->lines, "line", "lines"));
    if (input)
        return input->is_archive ? str_format("a static archive of %s",
                                              counted(input->member_count, "object", "objects"))
                                 : "an object file";
    switch (evidence->subject) {
    case SUBJECT_PYTHON: return describe_python(evidence->python);
    case SUBJECT_IMAGE:
        return str_format(
            "a container image (%s%s), %s%s", evidence->image->form,
            evidence->image->layer_count
                ? str_format(", %s", counted(evidence->image->layer_count, "layer", "layers"))
                : "",
            evidence->image->entry ? "which runs " : "with no entry point to judge",
            str_or(evidence->image->entry, ""));
    case SUBJECT_RUN: return describe_run(evidence->run);
    case SUBJECT_JAVA: return describe_java(evidence);
    case SUBJECT_FOLDER:
        if (!evidence->processes.count && evidence->class_paths.count)
            return str_format("a folder with %s", describe_java(evidence));
        return str_format("a folder, in which %s checked",
                          counted(evidence->processes.count, "program or library was",
                                  "programs and libraries were"));
    default: return describe_process(evidence->processes.items[0]);
    }
}

void text_heading(const struct terminal *terminal, const struct evidence *evidence)
{
    const struct machine *machine = &evidence->machine;
    terminal_write(terminal, INK_BOLD, "%s",
                   str_or(evidence->target, machine->given       ? "the given machine"
                                            : evidence->snapshot ? "a saved machine"
                                                                 : "this machine"));
    if (evidence->target && describe(evidence))
        terminal_write(terminal, INK_PLAIN, ": %s", describe(evidence));
    else if (!evidence->target && (machine->is_wsl || machine->is_container))
        terminal_write(terminal, INK_PLAIN, " (%s)", machine->is_wsl ? "WSL 2" : "a container");
    if (evidence->snapshot && !evidence->log)
        terminal_write(terminal, INK_FAINT, " [%s, from %s]", evidence->snapshot,
                       str_or(evidence->host, "an unknown host"));
    terminal_end_line(terminal);
}
