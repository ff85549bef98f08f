#include "evidence/java.h"

const char *artifact_describe(const struct artifact *artifact)
{
    const char *all[] = {artifact->group, artifact->name, artifact->version, artifact->classifier};
    str_list parts = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i])
            VEC_PUSH(parts, all[i]);
    return str_join(parts, ":");
}

const struct artifact *artifact_find(artifact_list artifacts, const char *name,
                                     const char *classifier, const char *version)
{
    VEC_EACH(artifact, artifacts)
        if (str_equal(artifact->name, name) &&
            str_equal(str_or(artifact->classifier, ""), str_or(classifier, "")) &&
            (!version || str_equal(artifact->version, version)))
            return artifact;
    return NULL;
}

bool artifact_runs(const struct artifact *artifact)
{
    return !str_equal(artifact->scope, "test") && !str_equal(artifact->scope, "provided");
}

const struct artifact *class_path_preset(const struct class_path *class_path)
{
    const struct artifact *preset =
        artifact_find(class_path->artifacts, "cuda", class_path->platform, NULL);
    if (!preset)
        preset = artifact_find(class_path->artifacts, "cuda", NULL, NULL);
    return preset && str_equal(preset->group, "org.bytedeco") ? preset : NULL;
}
