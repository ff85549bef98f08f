#include "advice/java.h"

#include "base/pattern.h"

#include "base/path.h"
#include "facts/java.h"

static const struct artifact *declaration_of(artifact_list declared, const struct artifact *wanted)
{
    return artifact_find(declared, wanted->name, wanted->classifier, NULL);
}

bool java_is_damaged(const struct class_path *class_path, const struct artifact *wanted)
{
    VEC_EACH(jar, class_path->damaged) {
        struct artifact named = java_parse_file_name(path_name(jar->path));
        if (str_equal(artifact_describe(&named), artifact_describe(wanted)))
            return true;
    }
    return false;
}

const char *java_absence(const struct class_path *class_path, const struct artifact *wanted)
{
    const struct artifact *declared = declaration_of(class_path->declared, wanted);
    if (class_path->source == JAVA_CACHE)
        return "was not on the class path of the run that filled the cache";
    if (!declared)
        return class_path->pom ? "is not declared" : "is not on the class path";
    if (!artifact_runs(declared))
        return str_format("is declared only with the scope %s", declared->scope);
    return "is declared, but is not in what was built";
}

/* Coordinates come from jars, and go into XML and into a string that Gradle evaluates. */
static struct artifact made_plain(struct artifact artifact)
{
    const char **parts[] = {&artifact.group, &artifact.name, &artifact.version,
                            &artifact.classifier};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i] && !pattern_matches("^[\\w.+-]+(!!)?\\z", *parts[i]))
            *parts[i] = "FILL-IN";
    return artifact;
}

static const char *gradle_line(const struct artifact *given)
{
    struct artifact artifact = made_plain(*given);
    return str_format("implementation(\"%s\")", artifact_describe(&artifact));
}

static const char *maven_lines(const struct artifact *given)
{
    const struct artifact *artifact = (struct artifact[]){made_plain(*given)};
    return str_format("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</"
                      "version>%s</dependency>",
                      artifact->group, artifact->name, artifact->version,
                      artifact->classifier
                          ? str_format("<classifier>%s</classifier>", artifact->classifier)
                          : "");
}

void java_advise_adding(const struct class_path *class_path, struct finding *finding,
                        const struct artifact *wanted)
{
    const struct artifact *declared = declaration_of(class_path->declared, wanted);
    if (class_path->pom)
        finding_add_evidence(finding, "%s %s", class_path->pom,
                             declared ? "declares it" : "does not bring it in");
    if (class_path->is_partial)
        finding_add_evidence(finding, "a dependency whose POM is not at hand may still bring it");
    if (declared && artifact_runs(declared)) {
        bool is_stale =
            class_path->packed_pom && !declaration_of(class_path->packed_declared, wanted);
        if (is_stale)
            finding_add_evidence(finding, "the jar was built from another POM, which does not: %s",
                                 class_path->packed_pom);
        finding_add_fix(finding, "mvn clean package",
                        is_stale ? "build again, from the POM that declares it"
                                 : "build again; if it is still absent, a filter of the shade or "
                                   "assembly plugin drops it, or the class path leaves it out");
        return;
    }
    finding_add_fix(finding, maven_lines(wanted),
                    declared ? "in pom.xml, declare it without the scope" : "in pom.xml, add");
    finding_add_fix(finding, gradle_line(wanted), "with Gradle");
}

void java_advise_pinning(struct finding *finding, const struct artifact *artifact,
                         const char *version)
{
    struct artifact pinned = {artifact->group, artifact->name, version, artifact->classifier};
    finding_add_fix(
        finding, maven_lines(&pinned),
        artifact->chain.count
            ? "pin it in pom.xml, under <dependencyManagement><dependencies>"
            : "in pom.xml, declare this version, or pin it under <dependencyManagement>");
    pinned.version =
        artifact->classifier ? version : str_format("%s!!", version); /* a strict version */
    finding_add_fix(finding, gradle_line(&pinned), "with Gradle");
}

void java_describe(struct finding *finding, const struct artifact *artifact)
{
    const char *place = artifact->path ? str_format(" is in %s", artifact->path) : " is declared";
    const char *way = artifact->chain.count
                          ? str_format("; it came in through %s", str_join(artifact->chain, " -> "))
                      : artifact->is_declared && artifact->path ? "; the project declares it"
                                                                : "";
    finding_add_evidence(finding, "%s%s%s", artifact_describe(artifact), place, way);
}
