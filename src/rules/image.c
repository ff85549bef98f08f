/* An image: the driver's libraries that its runtime mounts, what it needs of a host, and its
 * findings in the terms of a Dockerfile. */
#include <string.h>

#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "facts/releases.h"
#include "rules/describe.h"
#include "rules/require.h"

void rules_capabilities(struct judge *judge)
{
    const struct image *image = judge->evidence->image;
    const char *set = judge_variable(judge, "NVIDIA_DRIVER_CAPABILITIES");
    /* A legacy image gets them all. */
    bool is_legacy =
        judge_variable(judge, "CUDA_VERSION") && !judge_variable(judge, "NVIDIA_REQUIRE_CUDA");
    str_list granted = str_words(set && *set         ? set
                                 : !set && is_legacy ? "all"
                                                     : "compute,utility",
                                 ", ");
    if (!image || image->is_apptainer || str_list_has(granted, "all"))
        return;
    struct finding *finding = NULL;
    VEC_EACH_POINTER(object, judge->process->objects) {
        const char *needed =
            row_text(table_find("driver-capabilities", "component", object->identity.component),
                     "capability");
        if (!needed || (object->via != VIA_OTHER_DRIVER && object->via != VIA_RUNTIME) ||
            str_list_has(granted, needed))
            continue;
        if (!finding)
            finding = finding_add(
                judge->conclusions, object->worst, "container-no-gpu",
                "the container runtime will not mount %s, which takes the capability %s",
                object->name, needed);
        finding_add_evidence(finding, "NVIDIA_DRIVER_CAPABILITIES is %s",
                             set ? set : "unset, which means compute,utility");
        describe_chain(finding, object);
        VEC_PUSH(granted, needed);
    }
    if (!finding)
        return;
    finding->symptom =
        "\"cannot open shared object file\", or CUDA's error 35, though the host has its driver";
    finding_add_setting(finding, "NVIDIA_DRIVER_CAPABILITIES", str_join(granted, ","),
                        "ask for it");
}

static bool runs_on(const struct evidence *evidence, int sm)
{
    struct machine machine = {.given = true};
    VEC_PUSH(machine.gpus, (struct gpu){.sm = sm});
    VEC_EACH_POINTER(process, evidence->processes) {
        struct conclusions trial = {0};
        struct judge judge = {evidence, process, &machine, &trial};
        VEC_PUSH(judge.visible_gpus, machine.gpus.items);
        if (!process->ceiling)
            rules_kernels(&judge);
        if (conclusions_count(&trial, SEVERITY_ERROR))
            return false;
    }
    return true;
}

static const char *release_needed(const struct evidence *evidence)
{
    const char *cuda = NULL;
    VEC_EACH_POINTER(process, evidence->processes)
        VEC_EACH_POINTER(object, process->objects)
            if (!process->ceiling)
                cuda = version_newer(
                    cuda, object->state == OBJECT_MISSING
                              ? version_cut(row_text(soname_row(object->name), "first_cuda"), 1)
                              : judge_release_needed(object));
    return cuda;
}

void rules_image_needs(struct judge *judge)
{
    enum { OLDEST_SM = 30 };
    const struct evidence *evidence = judge->evidence;
    if (!evidence->image || judge->machine->given)
        return;
    const char *cuda = release_needed(evidence);
    const char *required =
        evidence->image->is_apptainer ? NULL : judge_variable(judge, "NVIDIA_REQUIRE_CUDA");
    const char *asked = pattern_capture("(?i)^cuda>=(\\d+(?:\\.\\d+)?)", required);
    const char *for_code = cuda ? release_lowest_driver(cuda) : NULL;
    struct needs *needs = &judge->conclusions->needs;
    needs->driver = version_newer(version_newer(for_code, release_full_driver(asked)),
                                  require_lowest_driver(judge));
    if (!needs->driver && !evidence_uses_driver(evidence))
        return;
    TABLE_EACH(row, "architectures")
        if (row_number(row, "sm") >= OLDEST_SM &&
            !version_below(row_text(row, "last_toolkit"), cuda) && !row_is(row, "tegra", "yes") &&
            !version_below(row_text(row, "last_driver_branch"), needs->driver) &&
            require_admits_gpu(judge, row_number(row, "sm")) &&
            runs_on(evidence, row_number(row, "sm")))
            VEC_PUSH(needs->gpus, str_format("sm_%s", row_text(row, "sm")));
    struct finding *finding = finding_add(
        judge->conclusions, SEVERITY_NOTE, "image-needs", "the image needs %s%s, and runs on %s",
        needs->driver ? str_format("driver %s or later", needs->driver) : "NVIDIA's driver",
        asked && str_contains(required, "driver")
            ? " (or an older branch that NVIDIA_REQUIRE_CUDA names)"
            : "",
        needs->gpus.count ? str_join_some(needs->gpus, SIZE_MAX) : "no GPU that the tables know");
    if (for_code)
        finding_add_evidence(finding, "its code, of CUDA %s, needs driver %s", cuda, for_code);
    if (asked)
        finding_add_evidence(finding, "NVIDIA_REQUIRE_CUDA asks for CUDA %s%s", asked,
                             str_contains(required, " ")
                                 ? ", and lets some older branches pass on some brands"
                                 : "");
    finding->symptom = "on another host it does not start, or its first CUDA call fails";
    finding_add_fix(finding, NULL,
                    "to judge it for a host, give --host SNAPSHOT, or --driver and --gpu");
}

static const char *dockerfile_value(const char *value)
{
    if (pattern_matches("^[\\w/:.,=+@%-]+\\z", value))
        return value;
    return str_format(
        "\"%s\"",
        str_replace(
            str_replace(str_replace(str_replace(value, "\\", "\\\\"), "\"", "\\\""), "$", "\\$"),
            "\n", " "));
}

static const char *dockerfile_line(const struct fix *fix)
{
    static const char apt[] = "sudo apt-get install";
    str_list settings = {0};
    VEC_EACH(setting, fix->settings)
        VEC_PUSH(settings,
                 str_format("%s=%s", setting->name, dockerfile_value(str_or(setting->value, ""))));
    /* A Dockerfile cannot unset a variable, and this one means something when empty. */
    if (fix->settings.count && str_equal(fix->settings.items->name, "CUDA_VISIBLE_DEVICES") &&
        !fix->settings.items->value)
        return "# remove ENV CUDA_VISIBLE_DEVICES";
    if (settings.count)
        return str_format("ENV %s", str_join(settings, " "));
    if (str_starts(fix->command, apt))
        return str_format("RUN apt-get update && apt-get install -y%s", fix->command + strlen(apt));
    if (!fix->command || pattern_matches("^(<dependency>|implementation\\()", fix->command))
        return fix->command;
    return str_format("RUN %s", pattern_matches("^(sudo dnf|conda) install", fix->command)
                                    ? str_replace(str_replace(fix->command, "sudo ", ""),
                                                  " install ", " install -y ")
                                    : str_replace(fix->command, "sudo ", ""));
}

static void name_layers(struct finding *finding, object_list objects)
{
    enum { MOST_NAMED = 3 };
    const char *said = str_format("%s\n", str_join(finding->evidence, "\n"));
    int named = 0;
    /* From the last loaded, which is nearer the fault than the program that asked. */
    for (size_t i = objects.count; i-- > 0 && named < MOST_NAMED;) {
        const struct object *object = objects.items[i];
        const char *mention = object->layer ? strstr(said, object->path) : NULL;
        if (!mention || !strchr(" ,\n", mention[strlen(object->path)]) ||
            str_starts(mention - (mention - said >= 12 ? 12 : 0), "it affects: "))
            continue;
        finding_add_evidence(finding, "%s came with %s", object_label(object), object->layer);
        named++;
    }
}

static void report_entry(struct judge *judge, const struct image *image)
{
    struct finding *finding =
        finding_add(judge->conclusions, SEVERITY_WARNING, "entry-point-broken",
                    "the image's command cannot start: %s", image->entry_problem);
    finding->symptom =
        "unless a mount supplies it, the container stops with \"no such file or directory\"";
    finding_add_fix(
        finding, NULL,
        "mend that file or the image's ENTRYPOINT and CMD; --entry PATH judges another program");
}

void rules_image_advice(struct judge *judge)
{
    if (!judge->evidence->image)
        return;
    const struct image *image = judge->evidence->image;
    object_list objects = evidence_objects(judge->evidence);
    if (image->entry_problem)
        report_entry(judge, image);
    if (image->is_path_in_doubt)
        unchecked_add(judge->conclusions, "the exact LD_LIBRARY_PATH",
                      "a start-up script computes it, so what it could mend is only a warning; "
                      "give it with --env");
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        if (image->is_path_in_doubt && str_starts(finding->id, "library-"))
            finding->severity = severity_lower(finding->severity, SEVERITY_WARNING);
        name_layers(finding, objects);
        VEC_EACH(fix, finding->fixes) {
            if (image->path_setter && fix->settings.count &&
                str_equal(fix->settings.items->name, "LD_LIBRARY_PATH"))
                fix->text = str_format("%s, by changing the line in %s that sets the path anew",
                                       fix->text, image->path_setter);
            else if (!image->is_apptainer)
                fix->command = dockerfile_line(fix);
        }
    }
}
