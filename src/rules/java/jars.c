/* The jars of a class path: those that are damaged, absent beside their partner, or of versions
 * that do not belong together. */
#include "advice/java.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/java.h"
#include "rules/families.h"

struct review {
    const struct class_path *class_path;
    struct conclusions conclusions;
};

static void report_damaged(struct review *review, const struct damaged_jar *jar)
{
    struct artifact named = java_parse_file_name(path_name(jar->path));
    bool is_known = row_text(java_kind(&named), "family");
    struct finding *finding =
        conclusions_add(&review->conclusions, is_known ? SEVERITY_ERROR : SEVERITY_WARNING,
                        "library-corrupt", STAGE_LOAD, KEY(path_name(jar->path), jar->problem),
                        "%s cannot be read: %s", path_name(jar->path), jar->problem);
    finding_add_evidence(finding, "%s", jar->path);
    finding->symptom = "Java skips it silently, so what it should hold is not found";
    finding_add_advice(finding, NULL, "delete %s, and fetch or build it again",
                       path_name(jar->path));
}

static struct finding *report_absent(struct review *review, const struct artifact *present,
                                     const struct artifact *wanted, const char *what,
                                     const char *symptom)
{
    const struct class_path *class_path = review->class_path;
    enum severity severity = class_path->is_partial ? SEVERITY_WARNING : SEVERITY_ERROR;
    if (java_is_damaged(class_path, wanted))
        severity = SEVERITY_QUIET;
    struct finding *finding =
        conclusions_add(&review->conclusions, severity, "java-natives-missing", STAGE_LOAD,
                        KEY(artifact_describe(wanted)), "%s, %s, %s", artifact_describe(wanted),
                        what, java_absence(class_path, wanted));
    java_describe(finding, present);
    finding->symptom = symptom;
    java_advise_adding(class_path, finding, wanted);
    return finding;
}

static bool is_glue(const struct class_path *class_path, const struct artifact *artifact)
{
    return str_starts(artifact->classifier, class_path->platform) &&
           !str_contains(artifact->classifier, "redist");
}

static const struct artifact *find_glue(const struct class_path *class_path, const char *name)
{
    VEC_EACH(artifact, class_path->artifacts)
        if (str_equal(artifact->name, name) && is_glue(class_path, artifact))
            return artifact;
    return NULL;
}

/* A preset or a backend has two jars: one with the classes, and one with the JNI glue for the
 * platform. */
static void check_classes_and_natives(struct review *review, const struct artifact *artifact,
                                      str_list *done)
{
    const struct class_path *class_path = review->class_path;
    struct artifact plain = {
        artifact->group, str_or(pattern_capture("^(.+)-preset$", artifact->name), artifact->name),
        str_or(artifact->version, "VERSION")};
    if (!row_text(java_kind(&plain), "classes") || str_list_has(*done, plain.name))
        return;
    VEC_PUSH(*done, plain.name);
    struct artifact glue = plain;
    glue.classifier = class_path->platform;
    const struct artifact *preset =
        artifact_find(class_path->artifacts, str_format("%s-preset", plain.name), NULL, NULL);
    const struct artifact *present_glue = find_glue(class_path, plain.name);
    bool has_plain = artifact_find(class_path->artifacts, plain.name, NULL, NULL);
    if (!has_plain && preset) {
        struct finding *finding = report_absent(review, preset, &plain, "the backend itself",
                                                "ND4J stops with NoAvailableBackendException");
        finding_add_evidence(finding,
                             "a -preset artifact only describes the native code, and cannot stand "
                             "in for the backend");
    } else if (!has_plain) {
        report_absent(review, present_glue ? present_glue : artifact, &plain,
                      "the plain jar with the classes",
                      "NoClassDefFoundError, or ND4J finds no backend: a jar with a classifier "
                      "holds only native files");
    }
    if (!present_glue)
        report_absent(review, artifact, &glue, "the jar with the native glue",
                      "UnsatisfiedLinkError: \"no jni... in java.library.path\"");
}

static struct finding *report_versions(struct review *review, enum severity severity,
                                       const struct artifact *reference,
                                       const struct artifact *wrong, const char *symptom)
{
    struct finding *finding = conclusions_add(
        &review->conclusions, severity, "java-version-mismatch", STAGE_LOAD,
        KEY(artifact_describe(wrong), artifact_describe(reference)), "%s does not belong with %s",
        artifact_describe(wrong), artifact_describe(reference));
    java_describe(finding, wrong);
    java_describe(finding, reference);
    finding->symptom = symptom;
    return finding;
}

/* The one that the others should follow: the backend, else the first plain jar. */
static const struct artifact *reference_of(const struct class_path *class_path, const char *family)
{
    const struct artifact *reference = NULL;
    int best = 0;
    VEC_EACH(artifact, class_path->artifacts) {
        int rank = 1 + !artifact->classifier + (row_text(java_kind(artifact), "classes") != NULL);
        if (artifact->version && row_is(java_kind(artifact), "family", family) && rank > best) {
            reference = artifact;
            best = rank;
        }
    }
    return reference;
}

static void check_family(struct review *review, const struct artifact *artifact)
{
    const char *family = row_text(java_kind(artifact), "family");
    const struct artifact *reference = family ? reference_of(review->class_path, family) : NULL;
    bool is_for_here =
        !artifact->classifier || str_starts(artifact->classifier, review->class_path->platform);
    if (!reference || !artifact->version || !is_for_here ||
        str_equal(reference->version, artifact->version))
        return;
    bool is_javacpp = str_equal(family, "JavaCPP");
    struct finding *finding =
        report_versions(review, is_javacpp ? SEVERITY_WARNING : SEVERITY_ERROR, reference, artifact,
                        str_format("the parts of %s must have one version; mixed, they can fail "
                                   "with UnsatisfiedLinkError or NoSuchMethodError",
                                   family));
    java_advise_pinning(finding, artifact, reference->version);
}

static void check_backend(struct review *review, const struct artifact *backend,
                          const struct artifact *preset)
{
    const char *cuda = pattern_capture("^nd4j-cuda-([\\d.]+)$", backend->name);
    if (backend->classifier ||
        !version_differs(version_cut(cuda, 1), pattern_capture("^\\d+", preset->version)))
        return;
    struct finding *finding =
        report_versions(review, SEVERITY_ERROR, backend, preset,
                        "the backend needs the libraries of its own CUDA major, and cannot load");
    const char *fitting = row_text(table_find("javacpp-presets", "cuda", cuda), "version");
    if (fitting)
        java_advise_pinning(finding, preset, fitting);
    else
        finding_add_advice(finding, NULL, "use the org.bytedeco:cuda whose version starts with %s",
                           cuda);
}

/* JavaCPP compares the last field of each preset's version with its own. */
static void check_javacpp(struct review *review)
{
    const struct class_path *class_path = review->class_path;
    const struct artifact *javacpp = artifact_find(class_path->artifacts, "javacpp", NULL, NULL);
    const struct artifact *odd = NULL;
    const struct artifact *agreeing = NULL;
    if (!javacpp || !java_javacpp_version(javacpp))
        return;
    VEC_EACH(preset, class_path->artifacts) {
        if (str_starts(preset->name, "javacpp") || preset->classifier ||
            str_contains(preset->name, "-platform"))
            continue;
        const char *wants = java_javacpp_version(preset);
        if (str_equal(wants, java_javacpp_version(javacpp)))
            agreeing = preset;
        else if (wants && (!odd || str_equal(preset->name, "cuda")))
            odd = preset;
    }
    if (!odd)
        return;
    const struct artifact *nd4j = reference_of(class_path, "ND4J");
    bool is_as_shipped = nd4j &&
                         row_is(table_find("nd4j-releases", "version", nd4j->version), "javacpp",
                                javacpp->version) &&
                         version_below(java_javacpp_version(odd), javacpp->version);
    struct finding *finding =
        report_versions(review, is_as_shipped ? SEVERITY_NOTE : SEVERITY_WARNING, odd, javacpp,
                        "JavaCPP warns that the versions \"do not match\"; it often works, and can "
                        "fail with NoSuchMethodError or UnsatisfiedLinkError");
    if (is_as_shipped)
        finding_add_advice(finding, NULL,
                           "ND4J %s ships with these versions, and nothing needs to change",
                           nd4j->version);
    else
        java_advise_pinning(finding, javacpp, java_javacpp_version(odd));
    if (agreeing)
        finding_add_evidence(finding, "%s is for this JavaCPP, so it must change version too",
                             artifact_describe(agreeing));
}

struct conclusions rules_class_path(const struct class_path *class_path)
{
    struct review review = {class_path};
    const struct artifact *preset = class_path_preset(class_path);
    str_list done = {0};
    VEC_EACH(jar, class_path->damaged)
        report_damaged(&review, jar);
    if (class_path->source == JAVA_CACHE)
        return review.conclusions;
    VEC_EACH(artifact, class_path->artifacts) {
        if (!java_kind(artifact))
            continue;
        check_classes_and_natives(&review, artifact, &done);
        check_family(&review, artifact);
        if (preset)
            check_backend(&review, artifact, preset);
    }
    check_javacpp(&review);
    return review.conclusions;
}
