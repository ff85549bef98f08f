#include "advice/java.h"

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

static struct action declare(const char *manager, const char *file, const struct artifact *artifact,
                             unsigned options)
{
    struct action action = {ACTION_EDIT, .manager = manager, .path = file, .options = options};
    const char *name = str_format("%s:%s", str_or(artifact->group, ""), artifact->name);
    VEC_PUSH(action.packages, (struct package_spec){name, .exact = artifact->version,
                                                    .classifier = artifact->classifier});
    return action;
}

static void advise_declaring(struct finding *finding, const struct artifact *artifact,
                             unsigned options, const char *for_maven)
{
    finding_add_action(finding, declare("maven", "pom.xml", artifact, options), "%s", for_maven);
    finding_add_action(finding, declare("gradle", "build.gradle", artifact, options),
                       "with Gradle");
}

void java_advise_adding(const struct class_path *class_path, struct finding *finding,
                        const struct artifact *wanted)
{
    const struct artifact *declared = declaration_of(class_path->declared, wanted);
    if (class_path->pom)
        finding_add_evidence(finding, "%s %s", class_path->pom,
                             declared ? "declares it" : "does not bring it in");
    if (class_path->is_partial)
        finding_add_evidence(finding, "a dependency whose POM is not available may still bring it");
    if (declared && artifact_runs(declared)) {
        bool is_stale =
            class_path->packed_pom && !declaration_of(class_path->packed_declared, wanted);
        if (is_stale)
            finding_add_evidence(finding, "the jar was built from another POM, which does not: %s",
                                 class_path->packed_pom);
        const char *text = "build again; if it is still absent, a filter of the shade or assembly "
                           "plugin drops it, or the class path leaves it out";
        if (is_stale)
            text = "build again, from the POM that declares it";
        finding_add_action(finding, action_run(RUN_BY_HAND, "mvn clean package"), "%s", text);
        return;
    }
    advise_declaring(finding, wanted, 0,
                     declared ? "in pom.xml, declare it without the scope" : "in pom.xml, add");
}

void java_advise_pinning(struct finding *finding, const struct artifact *artifact,
                         const char *version)
{
    struct artifact pinned = {artifact->group, artifact->name, version, artifact->classifier};
    const char *text = "in pom.xml, declare this version, or pin it under <dependencyManagement>";
    if (artifact->chain.count)
        text = "pin it in pom.xml, under <dependencyManagement><dependencies>";
    advise_declaring(finding, &pinned, INSTALL_STRICT_VERSION, text);
}

void java_describe(struct finding *finding, const struct artifact *artifact)
{
    const char *place = artifact->path ? str_format(" is in %s", artifact->path) : " is declared";
    const char *way = "";
    if (artifact->chain.count)
        way = str_format("; it came in through %s", str_join(artifact->chain, " -> "));
    else if (artifact->is_declared && artifact->path)
        way = "; the project declares it";
    finding_add_evidence(finding, "%s%s%s", artifact_describe(artifact), place, way);
}
