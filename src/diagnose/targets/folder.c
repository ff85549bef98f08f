/* Any other folder: an install tree of programs, libraries and jars. */
#include "collect/files/folder.h"

#include "diagnose/targets/kind.h"

static bool recognise(struct target *target)
{
    return target_is_folder(target);
}

static bool collect(const struct target *target, struct error *error)
{
    return folder_collect(target->collector, target->path, error);
}

static const char *describe(const struct evidence *evidence)
{
    if (!evidence->processes.count && evidence->class_paths.count)
        return str_format("a folder with %s",
                          target_count(evidence->class_paths.items[0]->jar_count, "jar", "jars"));
    return str_format("a folder, in which %s checked",
                      target_count(evidence->processes.count, "program or library was",
                                   "programs and libraries were"));
}

static bool is_sound(const struct evidence *evidence)
{
    return evidence->target;
}

const struct target_kind folder_target = {
    .subject = "folder",
    .recognise = recognise,
    .collect = collect,
    .describe = describe,
    .is_sound = is_sound,
};
