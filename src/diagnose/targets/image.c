/* A container image: an archive, an OCI folder, a SIF file or a sandbox. */
#include "collect/image/image.h"

#include "diagnose/targets/kind.h"

static bool recognise(struct target *target)
{
    return target->path && image_is(target->request->fs, target->path);
}

static bool collect(const struct target *target, struct error *error)
{
    return image_collect(target->collector, target->path, target->request->entry, error);
}

static const char *describe(const struct evidence *evidence)
{
    const struct image *image = evidence->image;
    const char *form = image->form;
    if (image->layer_count)
        form = str_format("%s, %s", form, target_count(image->layer_count, "layer", "layers"));
    if (!image->entry)
        return str_format("a container image (%s), with no entry point to judge", form);
    return str_format("a container image (%s), which runs %s", form, image->entry);
}

static bool is_sound(const struct evidence *evidence)
{
    return evidence->target && evidence->image;
}

const struct target_kind image_target = {
    .subject = "image",
    .recognise = recognise,
    .collect = collect,
    .describe = describe,
    .is_sound = is_sound,
    .verify_refusal =
        "to test an image's libraries, copy cuwhy into a container and run `cuwhy verify` there",
    .takes_entry = true,
    .skips_fix_search = true, /* it is fixed by building it again */
};
