/* Symbols and symbol versions that do not bind. All that one library lacks is one finding. */
#include <string.h>

#include "advice/remedy.h"
#include "base/demangle.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "facts/releases.h"
#include "judge/describe.h"
#include "rules/families.h"

enum { MOST_NAMES = 3 };

/* What one provider, or nobody known, fails to supply. */
struct shortfall {
    const struct object *provider;
    const struct object *importer; /* the first */
    const struct unbound_symbol *symbol, *with_twin;
    const struct unmet_version *version;
    const char *newest_since; /* of the symbols */
    bool fails_at_start;
    str_list lines;
};

static const char *spelt(const char *symbol)
{
    enum { LONGEST = 160 };
    const char *text = demangle(symbol);
    return str_format("%.*s%s", LONGEST, text, strlen(text) > LONGEST ? "..." : "");
}

static void add_symbols(const struct judge *judge, struct shortfall *shortfall,
                        const struct object *importer,
                        bool (*counts)(const struct unbound_symbol *))
{
    if (object_list_has(judge->explained, importer))
        return;
    str_list names = {0};
    VEC_EACH(symbol, importer->unbound) {
        if (symbol->provider != shortfall->provider || (counts && !counts(symbol)))
            continue;
        if (!shortfall->symbol) {
            shortfall->symbol = symbol;
            shortfall->importer = shortfall->importer ? shortfall->importer : importer;
        }
        if (symbol->twin && !shortfall->with_twin)
            shortfall->with_twin = symbol;
        shortfall->fails_at_start |= !symbol->at_first_call;
        if (shortfall->provider && shortfall->provider->identity.component)
            shortfall->newest_since =
                version_newer(shortfall->newest_since, symbol_since(symbol->name));
        VEC_PUSH(names, names.count < MOST_NAMES ? spelt(symbol->name) : "");
    }
    if (names.count)
        VEC_PUSH(shortfall->lines,
                 str_format("%s uses %s, which %s", object_label(importer),
                            str_join_some(names, MOST_NAMES),
                            shortfall->provider
                                ? str_format("%s lacks", object_label(shortfall->provider))
                                : "nothing that loads defines"));
}

static struct shortfall find_shortfall(const struct judge *judge, const struct object *provider)
{
    struct shortfall shortfall = {.provider = provider};
    VEC_EACH_POINTER(importer, judge->process->objects) {
        str_list names = {0};
        VEC_EACH(version, importer->unmet_versions) {
            if (version->provider != provider)
                continue;
            VEC_PUSH(names, version->name);
            const char *number = pattern_capture("\\d[\\d.]*$", version->name);
            if (!shortfall.version ||
                version_below(pattern_capture("\\d[\\d.]*$", shortfall.version->name), number)) {
                shortfall.version = version;
                shortfall.importer = importer;
            }
        }
        if (names.count)
            VEC_PUSH(shortfall.lines,
                     str_format("%s needs version%s %s of %s", object_label(importer),
                                str_plural(names.count), str_join_some(names, MOST_NAMES),
                                object_label(provider)));
    }
    if (!shortfall.version || !shortfall.version->fatal)
        VEC_EACH_POINTER(importer, judge->process->objects)
            add_symbols(judge, &shortfall, importer, NULL);
    return shortfall;
}

static void add_lines(struct finding *finding, const struct shortfall *shortfall)
{
    VEC_EACH(line, shortfall->lines)
        if (line < shortfall->lines.items + MOST_NAMES)
            finding_add_evidence(finding, "%s", *line);
}

static const char *symbol_symptom(const struct judge *judge, const struct shortfall *shortfall)
{
    const char *message = str_format("\"undefined symbol: %.100s%s\"", shortfall->symbol->name,
                                     strlen(shortfall->symbol->name) > 100 ? "..." : "");
    if (shortfall->fails_at_start)
        return str_format("it does not load: %s", message);
    if (judge->process->kind == PROCESS_LIBRARY)
        return str_format("%s, at once under Python or RTLD_NOW, otherwise at the first call",
                          message);
    return str_format("it starts, then stops at the first call with %s", message);
}

static struct finding *report_version(struct judge *judge, const struct shortfall *shortfall)
{
    const struct unmet_version *version = shortfall->version;
    const struct row *runtime = system_runtime_of(version->name);
    const char *has = version->newest ? str_format("stops at %s", version->newest) : "lacks it";
    if (version->provider_is_unversioned)
        has = "has no symbol versions";
    struct finding *finding =
        finding_add(judge->conclusions, version->fatal ? SEVERITY_ERROR : SEVERITY_NOTE,
                    runtime ? "system-runtime-too-old" : "library-version-mismatch",
                    "%s needs %s, but the %s that will load %s", object_label(shortfall->importer),
                    version->name, object_label(shortfall->provider), has);
    if (!version->provider_is_unversioned)
        finding->symptom =
            str_format("it does not load: \"version `%s' not found\"", version->name);
    else
        finding->symptom =
            version->fatal ? "the loader prints \"no version information available\", then stops "
                             "on an assertion"
                           : "the loader prints \"no version information available\", and goes on";
    /* A second libc cannot be mixed with the system's loader. */
    bool is_glibc = row_is(runtime, "title", "glibc");
    if (!is_glibc && remedy_use_better_copy(judge, finding, shortfall->provider, NULL))
        return finding;
    if (is_glibc && shortfall->provider->via == VIA_LIBRARY_PATH)
        remedy_drop_folder(judge, finding, shortfall->provider);
    if (runtime)
        finding_add_fix(finding, NULL, "%s", row_text(runtime, "remedy"));
    else
        finding_add_fix(finding, NULL,
                        "use the %s that %s was built with, or rebuild it against this one",
                        object_label(shortfall->provider), object_label(shortfall->importer));
    return finding;
}

static struct finding *report_abi(struct judge *judge, const struct shortfall *shortfall)
{
    const struct unbound_symbol *symbol = shortfall->with_twin;
    bool provider_is_new = str_contains(symbol->twin, "cxx11");
    bool is_string_abi = symbols_differ_in_string_abi(symbol->name, symbol->twin);
    const char *importer = object_label(shortfall->importer);
    const char *provider = object_label(shortfall->provider);
    struct finding *finding =
        finding_add(judge->conclusions, SEVERITY_ERROR, "abi-mismatch",
                    is_string_abi ? "%s and %s were built with different C++ string ABIs"
                                  : "%s was built against another version of %s",
                    importer, provider);
    finding_add_evidence(finding, "wanted: %s", spelt(symbol->name));
    finding_add_evidence(finding, "found:  %s", spelt(symbol->twin));
    finding->symptom = symbol_symptom(judge, shortfall);
    remedy_use_better_copy(judge, finding, shortfall->provider, NULL);
    if (is_string_abi)
        finding_add_fix(finding, NULL, "rebuild %s with -D_GLIBCXX_USE_CXX11_ABI=%d", importer,
                        provider_is_new);
    else
        finding_add_fix(finding, NULL, "rebuild %s against the %s that loads", importer, provider);
    return finding;
}

static struct finding *report_old_library(struct judge *judge, const struct shortfall *shortfall)
{
    const struct object *provider = shortfall->provider;
    const char *component = provider->identity.component;
    const char *since = symbol_release(shortfall->symbol->name, shortfall->newest_since, component);
    bool is_driver = provider->identity.is_driver_part;
    if (!version_below(object_is(provider, "libcuda") ? provider->identity.cuda
                                                      : provider->identity.version,
                       since) ||
        (is_driver && !object_is(provider, "libcuda")))
        since = NULL;

    const char *id = is_driver ? "driver-too-old" : "library-version-mismatch";
    const char *importer = describe_library(shortfall->importer);
    const char *title =
        since ? str_format("%s needs %s %s or later, but %s will load", importer,
                           is_driver ? "a driver for CUDA" : library_title(component), since,
                           str_or(provider->identity.version, "an older one"))
              : str_format("%s needs %s, which %s does not have", importer,
                           spelt(shortfall->symbol->name), describe_library(provider));
    struct finding *finding = finding_add(judge->conclusions, SEVERITY_ERROR, id, "%s", title);
    finding_suspect(finding, provider);
    finding->symptom = symbol_symptom(judge, shortfall);
    if (remedy_use_better_copy(judge, finding, provider, NULL))
        return finding;
    if (is_driver)
        finding_add_fix(
            finding, NULL, "update the driver%s",
            since ? str_format(" to %s or later", str_or(release_full_driver(since), "the newest"))
                  : "");
    else if (since)
        remedy_install(finding, object_soname(provider),
                       release_of_component(component, since, provider->soname), since);
    else
        finding_add_fix(finding, NULL,
                        "use the %s that %s was built with, or rebuild it against this one",
                        library_title(component), object_label(shortfall->importer));
    return finding;
}

/* A distribution's libraries can import functions that their programs never reach. */
static bool is_system_slack(const struct shortfall *shortfall)
{
    const struct object *importer = shortfall->importer;
    return !shortfall->fails_at_start && !shortfall->provider &&
           (importer->via == VIA_CACHE || importer->via == VIA_DEFAULT) &&
           path_is_system_library(importer->path);
}

static struct finding *report_missing_symbol(struct judge *judge, const struct shortfall *shortfall)
{
    const struct object *provider = shortfall->provider;
    const char *importer = object_label(shortfall->importer);
    bool host_may_supply = !provider && (judge->process->kind == PROCESS_LIBRARY ||
                                         judge->process->kind == PROCESS_JNI);
    enum severity severity = host_may_supply ? SEVERITY_WARNING : SEVERITY_ERROR;
    struct finding *finding = finding_add(
        judge->conclusions, is_system_slack(shortfall) ? SEVERITY_NOTE : severity, "symbol-missing",
        "%s needs %s, which %s", importer, spelt(shortfall->symbol->name),
        provider ? str_format("the %s that will load lacks", object_label(provider))
                 : "nothing that loads defines");
    finding->symptom =
        str_format("%s%s", host_may_supply ? "unless the program that opens it defines them: " : "",
                   symbol_symptom(judge, shortfall));
    const char *flag =
        provider ? NULL : row_text(library_by_symbol(shortfall->symbol->name), "link_flag");
    if (flag)
        finding_add_fix(finding, NULL, "link %s with %s, after its own objects", importer, flag);
    else if (!provider || !remedy_use_better_copy(judge, finding, provider, NULL))
        finding_add_fix(finding, NULL,
                        "use the libraries that %s was built with, or rebuild it against these",
                        importer);
    return finding;
}

static void check_provider(struct judge *judge, const struct object *provider)
{
    struct shortfall shortfall = find_shortfall(judge, provider);
    struct finding *finding = judge_finding_for(judge, provider);
    if (!shortfall.importer || !object_is_present(provider) || provider->state == OBJECT_ASSUMED ||
        provider->identity.stub_symptom)
        return;
    if (finding) {
        add_lines(finding, &shortfall);
        if (shortfall.symbol && !str_starts(finding->symptom, "it does not load"))
            finding->symptom = symbol_symptom(judge, &shortfall);
        if (shortfall.symbol || shortfall.version->fatal)
            finding->severity = SEVERITY_ERROR;
        return;
    }
    if (shortfall.version && !shortfall.symbol)
        finding = report_version(judge, &shortfall);
    else if (provider->identity.component)
        finding = report_old_library(judge, &shortfall);
    else if (shortfall.with_twin)
        finding = report_abi(judge, &shortfall);
    else
        finding = report_missing_symbol(judge, &shortfall);
    judge_blame(judge, provider, finding);
    describe_object(finding, provider);
    add_lines(finding, &shortfall);
    describe_copies(finding, provider);
}

static bool is_not_for_a_host(const struct unbound_symbol *symbol)
{
    return !table_match("plugin-hosts", "pattern", symbol->name);
}

/* A library that is absent, or too old, may well be the one that defines them. */
static bool has_likelier_cause(const struct judge *judge, const struct object *importer)
{
    if (judge_lacks_a_dependency(judge, importer))
        return true;
    VEC_EACH(symbol, importer->unbound)
        if (symbol->provider && judge_finding_for(judge, symbol->provider) && !symbol->version)
            return true;
    return false;
}

static void check_unattributed(struct judge *judge, const struct object *importer)
{
    bool is_plugin =
        judge->process->kind == PROCESS_LIBRARY ||
        (judge_is_hosted(judge) && judge->process->objects.items[0]->via != VIA_TARGET);
    struct shortfall shortfall = {0};
    add_symbols(judge, &shortfall, importer, is_plugin ? is_not_for_a_host : NULL);
    VEC_EACH(symbol, importer->unbound) {
        const char *host =
            is_plugin && !symbol->provider
                ? row_text(table_match("plugin-hosts", "pattern", symbol->name), "host")
                : NULL;
        if (host)
            unchecked_add(judge->conclusions, str_format("the symbols that %s supplies", host),
                          "the target is a plugin, such as for %s, and is checked alone",
                          symbol->name);
    }
    if (!shortfall.symbol || has_likelier_cause(judge, importer))
        return;
    struct finding *finding = report_missing_symbol(judge, &shortfall);
    describe_object(finding, importer);
    add_lines(finding, &shortfall);
}

static void check_sizes(struct judge *judge, const struct object *program)
{
    VEC_EACH(symbol, program->resized) {
        if (judge_finding_for(judge, symbol->provider))
            continue;
        struct finding *finding = finding_add(
            judge->conclusions, SEVERITY_WARNING, "abi-mismatch",
            "%s in %s has grown from %llu to %llu bytes since %s was linked", spelt(symbol->name),
            object_label(symbol->provider), symbol->expected, symbol->found, object_label(program));
        judge_blame(judge, symbol->provider, finding);
        describe_object(finding, symbol->provider);
        finding->symptom = "the loader prints \"has different size in shared object, consider "
                           "re-linking\"; the rest of the variable is lost";
        finding_add_fix(finding, NULL, "link %s again against this library", object_label(program));
    }
}

void rules_symbols(struct judge *judge)
{
    object_list providers = {0};
    VEC_EACH_POINTER(object, judge->process->objects) {
        VEC_EACH(version, object->unmet_versions)
            if (!object_list_has(providers, version->provider))
                VEC_PUSH(providers, version->provider);
        VEC_EACH(symbol, object->unbound)
            if (symbol->provider && !object_list_has(providers, symbol->provider))
                VEC_PUSH(providers, symbol->provider);
    }
    VEC_EACH_POINTER(provider, providers)
        check_provider(judge, provider);
    VEC_EACH_POINTER(object, judge->process->objects) {
        check_unattributed(judge, object);
        check_sizes(judge, object);
    }
}
