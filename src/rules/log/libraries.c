/* Libraries that a log says are absent, or of the wrong version. */
#include "facts/libraries.h"
#include "advice/remedy.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "rules/log/case.h"

static const struct row *optional_use(const char *soname, const char *line)
{
    TABLE_EACH(row, "optional-libraries")
        if (pattern_matches(row_text(row, "pattern"), soname) &&
            (!row_text(row, "line") || pattern_matches(row_text(row, "line"), line)))
            return row;
    return NULL;
}

/* cudart64_110.dll is Windows' libcudart.so.11.0, and cublas64_12.dll its libcublas.so.12. */
static const char *releases_of_dll(const char *dll)
{
    const char *stem = row_text(library_by_title(dll), "stem");
    const char *number = pattern_capture("64_(\\d+)", dll);
    if (!stem || !number)
        return NULL;
    const char *dotted =
        str_format("%s.so.%d.%d", stem, str_number(number) / 10, str_number(number) % 10);
    const char *plain = str_format("%s.so.%s", stem, number);
    return soname_releases(table_find("sonames", "soname", plain) ? plain : dotted);
}

static void missing_dll(struct log_case *the_case, struct lead *lead, const char *dll)
{
    if (dll && !str_ends(dll, ".dll")) /* a Python module's name */
        lead_set(lead, "soname", str_format("the module %s", dll));
    lead_set(lead, "releases", dll ? releases_of_dll(dll) : NULL);
    lead_set(lead, "product", dll ? row_text(library_by_title(dll), "title") : NULL);
    struct suspect *suspect = suspect_add(the_case, lead,
                                          str_equal(dll, "nvcuda.dll") || str_equal(dll, "nvml.dll")
                                              ? "driver-library-missing"
                                              : "dll-missing");
    suspect->subject = dll;
    if (lead_get(lead, "dependent"))
        suspect->weight = WEIGHT_SYMPTOM;
}

/* TensorFlow tries each library, and works on the CPU without them. */
static bool is_only_probed(const struct lead *lead, const char *soname)
{
    bool is_first_try = lead_get(lead, "expects_no_gpu") &&
                        str_starts(library_stem(soname), "libcudart") &&
                        !lead_get(lead, "gives_up_gpu");
    return is_first_try ||
           (pattern_matches("dso_loader", lead->clue->text) && lead_get(lead, "succeeded"));
}

static void add_maven(struct finding *finding, const char *soname)
{
    const char *cuda = soname_releases(soname) ? row_text(soname_row(soname), "first_cuda") : NULL;
    const char *last = row_text(soname_row(soname), "last_cuda");
    const char *newest = NULL;
    TABLE_EACH(row, "javacpp-presets") {
        bool has_cudnn =
            str_starts(soname, "libcudnn") &&
            version_agrees(version_cut(row_text(row, "cudnn"), 1), library_suffix(soname));
        if (has_cudnn || (cuda && !version_below(row_text(row, "cuda"), cuda) &&
                          !version_below(last, row_text(row, "cuda"))))
            newest = row_text(row, "version");
    }
    if (newest)
        finding_add_fix(finding, NULL,
                        "from Java, add the Maven artifact org.bytedeco:cuda-platform-redist:%s",
                        newest);
}

void log_missing_library(struct log_case *the_case, struct lead *lead)
{
    const char *soname = lead_get(lead, "soname") ? path_name(lead_get(lead, "soname")) : NULL;
    if (lead_get(lead, "product")) {
        lead_set(lead, "product",
                 str_or(row_text(library_by_title(lead_get(lead, "product")), "title"),
                        lead_get(lead, "product")));
        suspect_add(the_case, lead, "product-missing");
        return;
    }
    lead_set(lead, "soname", soname);
    const struct row *optional = optional_use(soname, lead->clue->text);
    lead_set(lead, "purpose", row_text(optional, "purpose"));
    lead_set(lead, "releases", str_contains(soname, ".so") ? soname_releases(soname) : NULL);
    const char *cause = "library-missing";
    if (optional)
        cause = "optional-library";
    else if (soname && is_only_probed(lead, soname))
        cause = "probed-runtime";
    else if (!str_contains(soname, ".so"))
        cause = NULL;
    else if (library_is_driver_part(soname))
        cause = lead_get(lead, "container") ? "driver-library-missing-in-container"
                                            : "driver-library-missing";
    else if (lead_get(lead, "javacpp_cuda") && library_by_name(soname))
        cause = "javacpp-redist";
    if (!cause) {
        missing_dll(the_case, lead, soname);
        return;
    }
    struct suspect *suspect = suspect_add(the_case, lead, cause);
    suspect->subject = soname;
    if (!str_equal(cause, "library-missing"))
        return;
    /* A library that is not CUDA's is a fault only where the line says that something failed. */
    if (!library_by_name(soname) && pattern_matches("(?i)^(?!.*error while "
                                                    "loading)(?!\\w*Error:).*\\b(?:\\w*warn(?:ing)?"
                                                    "|info|skipping|ignor\\w+|falling back)\\b",
                                                    lead->clue->text))
        suspect->finding->severity = SEVERITY_NOTE;
    remedy_install(suspect->finding, soname, lead_get(lead, "toolkit"), NULL);
    add_maven(suspect->finding, soname);
}

void log_version_node(struct log_case *the_case, struct lead *lead)
{
    const char *node = lead_get(lead, "node");
    const struct row *runtime = system_runtime_of(node);
    const char *cause = runtime ? "runtime-too-old" : "version-node";
    lead_set(lead, "remedy", row_text(runtime, "remedy"));
    if (library_suffix(node)) {
        lead_set(lead, "releases", soname_releases(node));
        cause = "soname-faked";
    }
    struct suspect *suspect = suspect_add(the_case, lead, cause);
    suspect->subject = node;
    remedy_install(suspect->finding, node, NULL, NULL);
}

/* Programs print versions as "8.4.1", "(8, 4, 1)", 8401 or 120103. */
static const char *dotted(const char *text, const struct row *library)
{
    if (str_contains(text, ",") || str_contains(text, "."))
        return str_join(str_words(text, ",. "), ".");
    int number = str_number(text);
    if (number < 1000)
        return text;
    if (row_is(library, "component", "libcuda") || row_is(library, "component", "cudart"))
        return version_from_cuda_number(number);
    bool is_wide = number >= 90000 || (number >= 20000 && row_is(library, "component", "nccl"));
    int scale = is_wide ? 10000 : 1000;
    return str_format("%d.%d.%d", number / scale, number % scale / 100, number % 100);
}

void log_built_and_loaded(struct log_case *the_case, struct lead *lead)
{
    const struct row *library = library_by_title(lead_get(lead, "product"));
    const char *built = dotted(lead_get(lead, "built"), library);
    const char *loaded = dotted(lead_get(lead, "loaded"), library);
    const char *component = row_text(library, "component");
    lead_set(lead, "built", built);
    lead_set(lead, "loaded", loaded);
    if (library && !row_is(library, "driver", "part"))
        lead_set(lead, "product", row_text(library, "title"));
    const struct row *requirement = NULL;
    TABLE_EACH(row, "requirements")
        if (row_is(row, "needs", component) && row_text(row, "exact_package") &&
            version_agrees(row_text(row, "at_least"), built))
            requirement = row;
    lead_set(lead, "exact_package", row_text(requirement, "exact_package"));

    bool tolerates = lead_get(lead, "tolerates") && version_agrees(version_cut(built, 1), loaded);
    struct suspect *suspect =
        suspect_add(the_case, lead,
                    tolerates && !version_below(loaded, built) ? "loaded-newer" : "loaded-older");
    suspect->group = lead_get(lead, "product");
    if (tolerates && version_below(loaded, built) && !requirement)
        suspect->finding->severity = SEVERITY_WARNING;
    if (version_below(loaded, built) && library && !requirement)
        remedy_install(suspect->finding,
                       str_format("%s.so.%s", row_text(library, "stem"), version_cut(built, 1)),
                       NULL, built);
}

void log_nccl_versions(struct log_case *the_case)
{
    str_list versions = {0};
    const struct clue *second = NULL;
    VEC_EACH_POINTER(clue, the_case->log->clues) {
        if (clue_has_rule(clue, "nccl-version"))
            str_list_add_once(&versions, values_get(clue->values, "version"));
        if (!second && versions.count == 2)
            second = clue;
    }
    if (!second)
        return;
    struct lead lead = lead_from(the_case, second);
    lead_set(&lead, "versions", str_join_some(versions, 4));
    suspect_add(the_case, &lead, "nccl-versions");
}
