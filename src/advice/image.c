/* An image's findings in the terms of a Dockerfile. */
#include <string.h>

#include "base/pattern.h"
#include "rules/families.h"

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
    const char *command = fix->command + (str_starts(fix->command, "sudo ") ? strlen("sudo ") : 0);
    const char *asks = pattern_capture("^(?:dnf|conda) install", command);
    return asks ? str_format("RUN %s -y%s", asks, command + strlen(asks))
                : str_format("RUN %s", str_replace(command, "&& sudo ", "&& "));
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
    if (image->is_path_uncertain)
        unchecked_add(judge->conclusions, "the exact LD_LIBRARY_PATH",
                      "a start-up script computes it, so what it could mend is only a warning; "
                      "give it with --env");
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        if (image->is_path_uncertain && str_starts(finding->id, "library-"))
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
