#include "facts/java.h"

#include <string.h>

#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"

struct artifact java_parse_file_name(const char *name)
{
    struct artifact artifact = {0};
    TABLE_EACH(row, "java-artifacts") {
        const char *pattern =
            str_format("^(%s)-%s", row_text(row, "name"), row_text(row, "version"));
        artifact.name = pattern_capture(pattern, name);
        if (artifact.name) {
            artifact.group = row_text(row, "group");
            break;
        }
    }
    if (!artifact.name)
        artifact.name = pattern_capture("^(.+?)-\\d.*\\.\\w+$", name);
    if (!artifact.name)
        return (struct artifact){.name = str_or(pattern_capture("^(.+)\\.\\w+$", name), name)};
    const char *rest = str_or(pattern_capture("^-(.*)\\.\\w+$", name + strlen(artifact.name)), "");
    artifact.classifier =
        pattern_capture("-((?:linux|windows|macosx|android|ios)-.*|sources|javadoc|tests)$", rest);
    size_t version_size = strlen(rest);
    if (artifact.classifier)
        version_size -= strlen("-") + strlen(artifact.classifier);
    artifact.version = str_slice(rest, version_size);
    return artifact;
}

const struct row *java_kind(const struct artifact *artifact)
{
    TABLE_EACH(row, "java-artifacts")
        if (row_is(row, "group", artifact->group) &&
            pattern_matches(str_format("^(%s)$", row_text(row, "name")), artifact->name))
            return row;
    return NULL;
}

const char *java_javacpp_version(const struct artifact *artifact)
{
    if (!str_equal(artifact->group, "org.bytedeco"))
        return NULL;
    if (str_starts(artifact->name, "javacpp"))
        return pattern_capture("^(\\d[\\d.]*)", artifact->version);
    return pattern_capture("-(\\d[\\d.]*)(?:-SNAPSHOT)?$", artifact->version);
}

static const char *split_artifact_for(const char *soname)
{
    return row_text(table_match("java-redists", "pattern", soname), "artifact");
}

struct artifact java_redist_for(const char *soname, const char *version, const char *platform)
{
    /* Without the preset's version, the last one for that CUDA. */
    const struct row *shipped = soname_row(soname);
    const char *guess = "VERSION";
    TABLE_EACH(row, "javacpp-presets")
        if (row_text(shipped, "first_cuda") &&
            !version_below(row_text(row, "cuda"), row_text(shipped, "first_cuda")) &&
            !version_below(row_text(shipped, "last_cuda"), row_text(row, "cuda")))
            guess = row_text(row, "version");
    struct artifact artifact = {"org.bytedeco", "cuda", str_or(version, guess),
                                str_format("%s-redist", platform)};
    const struct row *split = table_match("java-redists", "pattern", soname);
    if (version_within(java_javacpp_version(&artifact), row_text(split, "from"), NULL)) {
        artifact.name = split_artifact_for(soname);
        artifact.classifier = platform;
    }
    return artifact;
}

bool java_redist_holds(const struct artifact *artifact, const char *soname, const char *platform)
{
    if (str_equal(artifact->name, "cuda"))
        return str_equal(artifact->classifier, str_format("%s-redist", platform));
    return str_equal(artifact->name, split_artifact_for(soname)) &&
           str_equal(artifact->classifier, platform);
}

artifact_list java_implied_by(const struct artifact *artifact, const char *platform)
{
    artifact_list implied = {0};
    TABLE_EACH(row, "java-aggregates") {
        const char *part = pattern_capture(row_text(row, "pattern"), artifact->name);
        bool has_range = row_text(row, "from") || row_text(row, "below");
        if (!part || (has_range && !row_covers(row, java_javacpp_version(artifact))))
            continue;
        struct artifact brought = {.group = artifact->group,
                                   .name = str_replace(row_text(row, "brings"), "{1}", part),
                                   .version = artifact->version};
        if (row_text(row, "classifier"))
            brought.classifier = str_replace(row_text(row, "classifier"), "{platform}", platform);
        VEC_PUSH(implied, brought);
    }
    return implied;
}
