/* The command that an image starts with. */
#include "rules/families.h"

static void report_broken(struct judge *judge, const struct image *image)
{
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_WARNING, "entry-point-broken", STAGE_LOAD,
                        NULL, "the image's command cannot start: %s", image->entry_problem);
    finding->symptom =
        "unless a mount supplies it, the container stops with \"no such file or directory\"";
    finding_add_advice(
        finding, NULL,
        "fix that file or the image's ENTRYPOINT and CMD; --entry PATH judges another program");
}

static void allow_for_unknown_path(struct judge *judge)
{
    unchecked_add(judge->conclusions, "the exact LD_LIBRARY_PATH",
                  "a start-up script computes it, so what it could fix is only a warning; "
                  "give it with --env");
    VEC_EACH_POINTER(finding, judge->conclusions->findings)
        if (str_starts(finding->id, "library-"))
            finding->severity = severity_lower(finding->severity, SEVERITY_WARNING);
}

void rules_image_entry(struct judge *judge)
{
    const struct image *image = judge->evidence->image;
    if (!image)
        return;
    if (image->entry_problem)
        report_broken(judge, image);
    if (image->is_path_uncertain)
        allow_for_unknown_path(judge);
}
