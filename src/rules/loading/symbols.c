/* Symbols and symbol versions that do not bind. All that one library lacks is one finding. */
#include <string.h>

#include "advice/install.h"
#include "advice/rebuild.h"
#include "advice/search_path.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "facts/releases.h"
#include "judge/describe.h"
#include "rules/families.h"
#include "rules/loading/abi.h"

enum { MOST_NAMES = 3 };

/* What one provider, or nobody known, fails to supply. */
struct shortfall {
    const struct object *provider;
    const struct object *importer; /* the first */
    const struct unbound_symbol *symbol, *with_similar;
    const struct unmet_version *version;
    const char *newest_since; /* of the symbols */
    bool fails_at_start;
    str_list lines;
};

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
            if (!shortfall->importer)
                shortfall->importer = importer;
        }
        if (symbol->similar && !shortfall->with_similar)
            shortfall->with_similar = symbol;
        shortfall->fails_at_start |= !symbol->at_first_call;
        if (shortfall->provider && shortfall->provider->identity.component)
            shortfall->newest_since =
                version_newer(shortfall->newest_since, symbol_since(symbol->name));
        VEC_PUSH(names, names.count < MOST_NAMES ? abi_symbol_name(symbol->name) : "");
    }
    if (!names.count)
        return;
    const char *lack = "nothing that loads defines";
    if (shortfall->provider)
        lack = str_format("%s lacks", object_label(shortfall->provider));
    VEC_PUSH(shortfall->lines, str_format("%s uses %s, which %s", object_label(importer),
                                          str_join_some(names, MOST_NAMES), lack));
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

static void set_symbol_symptom(const struct judge *judge, struct finding *finding,
                               const struct shortfall *shortfall)
{
    finding->stage = shortfall->fails_at_start ? STAGE_LOAD : STAGE_RUN;
    finding->symptom = symbol_symptom(judge, shortfall);
}

static const char *version_symptom(const struct unmet_version *version)
{
    if (!version->provider_is_unversioned)
        return str_format("it does not load: \"version `%s' not found\"", version->name);
    if (version->fatal)
        return "the loader prints \"no version information available\", then stops on an assertion";
    return "the loader prints \"no version information available\", and goes on";
}

static struct finding *report_version(struct judge *judge, const struct shortfall *shortfall)
{
    const struct unmet_version *version = shortfall->version;
    const struct row *runtime = system_runtime_of(version->name);
    const char *has = version->newest ? str_format("stops at %s", version->newest) : "lacks it";
    if (version->provider_is_unversioned)
        has = "has no symbol versions";
    struct finding *finding = conclusions_add(
        judge->conclusions, version->fatal ? SEVERITY_ERROR : SEVERITY_NOTE,
        runtime ? "system-runtime-too-old" : "library-version-mismatch", STAGE_LOAD,
        KEY(object_label(shortfall->importer), version->name, object_label(shortfall->provider),
            version->newest),
        "%s needs %s, but the %s that will load %s", object_label(shortfall->importer),
        version->name, object_label(shortfall->provider), has);
    finding->symptom = version_symptom(version);
    /* A second libc cannot be mixed with the system's loader. */
    bool is_glibc = row_is(runtime, "title", "glibc");
    if (!is_glibc && search_path_use_better_copy(judge, finding, shortfall->provider, NULL))
        return finding;
    if (is_glibc && shortfall->provider->via == VIA_LIBRARY_PATH)
        search_path_drop_folder(judge, finding, shortfall->provider);
    if (runtime)
        finding_add_advice(finding, KEY("runtime", row_text(runtime, "title")), "%s",
                           row_text(runtime, "remedy"));
    else
        finding_add_advice(
            finding,
            KEY("built-with", object_label(shortfall->provider), object_label(shortfall->importer)),
            "use the %s that %s was built with, or rebuild it against this one",
            object_label(shortfall->provider), object_label(shortfall->importer));
    return finding;
}

static struct finding *report_abi(struct judge *judge, const struct shortfall *shortfall)
{
    const char *importer = object_label(shortfall->importer);
    const char *provider = object_label(shortfall->provider);
    struct finding *finding = abi_report(
        judge, (struct abi_mismatch){shortfall->with_similar, importer, provider, provider});
    set_symbol_symptom(judge, finding, shortfall);
    search_path_use_better_copy(judge, finding, shortfall->provider, NULL);
    const char *flag = abi_flag(shortfall->with_similar);
    struct rebuild rebuild = {shortfall->importer,
                              .goal = str_format("was made for this %s", provider)};
    rebuild.topic = KEY("rebuild", importer, str_or(flag, provider));
    if (flag) {
        rebuild.how = str_format("%s with %s", importer, flag);
        rebuild.flags = str_list_of(flag);
    } else {
        rebuild.how = str_format("%s against the %s that loads", importer, provider);
    }
    rebuild_advise(finding, rebuild);
    return finding;
}

static struct finding *report_old_library(struct judge *judge, const struct shortfall *shortfall)
{
    const struct object *provider = shortfall->provider;
    const char *component = provider->identity.component;
    const char *since = symbol_release(shortfall->symbol->name, shortfall->newest_since, component);
    bool is_driver = provider->identity.is_driver_part;
    bool is_libcuda = object_is(provider, "libcuda");
    const char *present = is_libcuda ? provider->identity.cuda : provider->identity.version;
    if (!version_below(present, since) || (is_driver && !is_libcuda))
        since = NULL;

    const char *id = is_driver ? "driver-too-old" : "library-version-mismatch";
    const char *importer = describe_library(shortfall->importer);
    const char *needed = is_driver ? "a driver for CUDA" : library_title(component);
    const char *title;
    if (since)
        title = str_format("%s needs %s %s or later, but %s will load", importer, needed, since,
                           str_or(provider->identity.version, "an older one"));
    else
        title = str_format("%s needs %s, which %s does not have", importer,
                           abi_symbol_name(shortfall->symbol->name), describe_library(provider));
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_ERROR, id, STAGE_RUN,
                        KEY(library_key(shortfall->importer),
                            str_or(since, shortfall->symbol->name), library_key(provider)),
                        "%s", title);
    finding_add_object(finding, provider);
    set_symbol_symptom(judge, finding, shortfall);
    if (search_path_use_better_copy(judge, finding, provider, NULL))
        return finding;
    if (is_driver && since)
        finding_add_advice(finding, NULL, "update the driver to %s or later",
                           str_or(release_full_driver(since), "the newest"));
    else if (is_driver)
        finding_add_advice(finding, NULL, "update the driver");
    else if (since)
        install_advise(finding, object_soname(provider),
                       release_of_component(component, since, provider->soname), since);
    else
        finding_add_advice(
            finding,
            KEY("built-with", object_label(shortfall->provider), object_label(shortfall->importer)),
            "use the %s that %s was built with, or rebuild it against this one",
            library_title(component), object_label(shortfall->importer));
    return finding;
}

/* A distribution's libraries can import functions that their programs never reach. */
static bool is_unused_system_import(const struct shortfall *shortfall)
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
    if (is_unused_system_import(shortfall))
        severity = SEVERITY_NOTE;
    struct finding *finding =
        conclusions_add(judge->conclusions, severity, "symbol-missing", STAGE_RUN,
                        KEY(importer, shortfall->symbol->name), "%s needs %s, which %s", importer,
                        abi_symbol_name(shortfall->symbol->name),
                        provider ? str_format("the %s that will load lacks", object_label(provider))
                                 : "nothing that loads defines");
    set_symbol_symptom(judge, finding, shortfall);
    if (host_may_supply)
        finding->symptom =
            str_format("unless the program that opens it defines them: %s", finding->symptom);
    const char *flag =
        provider ? NULL : row_text(library_by_symbol(shortfall->symbol->name), "link_flag");
    if (flag)
        finding_add_action(finding, action_flags(str_words(flag, " ")),
                           "link %s with %s, after its own objects", importer, flag)
            ->topic = KEY(importer, flag);
    else if (!provider || !search_path_use_better_copy(judge, finding, provider, NULL))
        finding_add_advice(finding, KEY("built-with", importer),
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
        if (shortfall.symbol && finding->stage != STAGE_LOAD)
            set_symbol_symptom(judge, finding, &shortfall);
        if (shortfall.symbol || shortfall.version->fatal)
            finding->severity = SEVERITY_ERROR;
        return;
    }
    if (shortfall.version && !shortfall.symbol)
        finding = report_version(judge, &shortfall);
    else if (provider->identity.component)
        finding = report_old_library(judge, &shortfall);
    else if (shortfall.with_similar)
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
        if (!is_plugin || symbol->provider)
            continue;
        const char *host = row_text(table_match("plugin-hosts", "pattern", symbol->name), "host");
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
        struct finding *finding =
            conclusions_add(judge->conclusions, SEVERITY_WARNING, "abi-mismatch", STAGE_RUN,
                            KEY(symbol->name, object_label(symbol->provider), object_label(program),
                                str_format("%llu", symbol->found)),
                            "%s in %s has grown from %llu to %llu bytes since %s was linked",
                            abi_symbol_name(symbol->name), object_label(symbol->provider),
                            symbol->expected, symbol->found, object_label(program));
        judge_blame(judge, symbol->provider, finding);
        describe_object(finding, symbol->provider);
        finding->symptom = "the loader prints \"has different size in shared object, consider "
                           "re-linking\"; the rest of the variable is lost";
        finding_add_advice(finding, KEY("link", object_label(program)),
                           "link %s again against this library", object_label(program));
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
