/* Undefined symbols, at link time and at run time: which library has each, and since when. */
#include "advice/remedy.h"
#include "base/demangle.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "rules/log/case.h"

struct owner {
    const struct row *library; /* in libraries.tsv */
    const struct row *foreign; /* or in foreign-symbols.tsv */
    const char *plain;         /* the symbol as C spells it */
    bool is_indexed;           /* in symbols.tsv */
};

static void describe_library_of(struct lead *lead, const struct row *library)
{
    lead_set(lead, "product", row_text(library, "title"));
    lead_set(lead, "flag", row_text(library, "link_flag"));
    lead_set(lead, "target", row_text(library, "cmake_target"));
    lead_flag(lead, "is_driver", row_is(library, "driver", "part"));
}

static struct owner find_owner(struct lead *lead)
{
    const char *symbol = lead_get(lead, "symbol");
    const char *named = str_or(lead_get(lead, "provider"), lead_get(lead, "node"));
    struct owner owner = {
        .plain = str_or(pattern_capture("^(\\w+)(?:\\(|$)", demangle(symbol)), symbol)};
    TABLE_EACH(row, "foreign-symbols")
        if (!owner.foreign && pattern_matches(row_text(row, "pattern"), symbol) &&
            (!row_text(row, "needs") || lead_get(lead, row_text(row, "needs"))))
            owner.foreign = row;
    if (named && library_suffix(named)) {
        owner.library = library_by_name(named);
        lead_set(lead, "provider", named);
    }
    /* A C++ function that is only named like one of CUDA's is the program's own. */
    bool is_mangled = lead_get(lead, "has_parameters") || !str_equal(owner.plain, symbol);
    owner.is_indexed = table_find("symbols", "symbol", owner.plain) != NULL;
    if (!owner.library && !owner.foreign && (owner.is_indexed || !is_mangled))
        owner.library = library_by_symbol(owner.plain);
    lead_flag(lead, "is_mangled", is_mangled && owner.is_indexed);
    lead_flag(lead, "unversioned", !named);
    describe_library_of(lead, owner.library);
    if (owner.foreign && !owner.library) {
        lead_set(lead, "product", row_text(owner.foreign, "product"));
        lead_set(lead, "flag", row_text(owner.foreign, "link_flag"));
        lead_set(lead, "target", row_text(owner.foreign, "cmake_target"));
    }
    const char *since =
        symbol_release(symbol, symbol_since(owner.plain), row_text(owner.library, "component"));
    since = owner.foreign ? version_cut(since, 2) : since;
    if (row_is(owner.library, "component", "libcuda") && version_below(since, "9"))
        since = NULL;
    lead_set(lead, "since", owner.foreign && since ? str_format("of MPICH %s", since) : since);
    lead_set(lead, "gone", owner.foreign ? NULL : version_cut(symbol_gone(owner.plain), 2));
    return owner;
}

static bool are_parts(const struct row *importer, const struct row *provider)
{
    return importer && provider &&
           (row_is(importer, "product", row_text(provider, "product")) ||
            row_is(provider, "component", "nvjitlink"));
}

static const char *run_time_cause(const struct lead *lead, const struct owner *owner)
{
    const char *importer = lead_get(lead, "importer");
    const struct row *user = importer ? library_by_name(importer) : NULL;
    if (are_parts(user, owner->library))
        return "parts-differ";
    if (!owner->library && owner->foreign)
        return str_or(row_text(owner->foreign, "cause"), "not-linked");
    if (!owner->library)
        return lead_get(lead, "provider") ? "library-too-old" : "symbol-missing";
    if (lead_get(lead, "unversioned") && row_is(owner->library, "component", "cudart") &&
        str_starts(owner->plain, "__cuda"))
        return "runtime-of-other-toolkit";
    if (row_is(owner->library, "driver", "part"))
        return lead_get(lead, "since") || !row_is(owner->library, "component", "libcuda")
                   ? "driver-lacks-symbol"
                   : "not-linked";
    /* A library that has always had the symbol cannot be too old for it. */
    bool is_ageless = owner->is_indexed && !lead_get(lead, "since") && !lead_get(lead, "gone");
    return is_ageless && lead_get(lead, "unversioned") ? "not-linked" : "library-too-old";
}

static const char *group_of(const struct lead *lead)
{
    return str_or(lead_get(lead, "product"), str_or(lead_get(lead, "provider"), "other"));
}

void log_undefined_symbol(struct log_case *the_case, struct lead *lead)
{
    const char *importer = lead_get(lead, "importer");
    if (!str_contains(importer, "/") && !str_contains(importer, ".so")) /* such as "ImportError" */
        lead_set(lead, "importer", NULL);
    struct owner owner = find_owner(lead);
    lead_flag(lead, "string_abi", pattern_matches("cxx11|RKSs|ESs", lead_get(lead, "symbol")));
    const char *cause = run_time_cause(lead, &owner);
    struct suspect *suspect = suspect_add(the_case, lead, cause);
    suspect->group = group_of(lead);
    const char *since = lead_get(lead, "since");
    if (owner.library && since && !lead_get(lead, "gone") && !lead_get(lead, "is_driver")) {
        const char *soname =
            str_or(lead_get(lead, "provider"),
                   str_format("%s.so.%s", row_text(owner.library, "stem"), version_cut(since, 1)));
        remedy_install(suspect->finding, soname, NULL, since);
    }
}

static bool link_line_has(const struct log_case *the_case, const char *flag)
{
    VEC_EACH_POINTER(clue, the_case->log->clues)
        if (str_list_has(str_words(values_get(clue->values, "link_command"), " "), flag))
            return true;
    return false;
}

void log_link_undefined(struct log_case *the_case, struct lead *lead)
{
    struct owner owner = find_owner(lead);
    const char *flag = lead_get(lead, "flag");
    if (row_is(owner.foreign, "cause", "needs-device-link")) {
        suspect_add(the_case, lead, "needs-device-link");
        return;
    }
    if (!flag) /* the program's own symbol, which is no fault of the stack */
        return;
    bool has_flag = link_line_has(the_case, flag);
    lead_flag(lead, "has_flag", has_flag);
    lead_set(lead, "symbol", owner.plain);
    /* The linker names a symbol's version only when a shared library asks for it. */
    bool is_other_version = !lead_get(lead, "unversioned") || (has_flag && lead_get(lead, "gone"));
    struct suspect *suspect =
        suspect_add(the_case, lead, is_other_version ? "link-version" : "link-flag");
    suspect->subject = is_other_version ? NULL : flag;
}

void log_link_not_found(struct log_case *the_case, struct lead *lead)
{
    const char *name = lead_get(lead, "library");
    const char *stem = str_format(
        "lib%s", str_or(pattern_capture("^(\\w+?)(?:_static\\w*|_device)$", name), name));
    const struct row *library = library_by_name(stem);
    if (!library &&
        !pattern_matches("^(cudadevrt|culibos|npp\\w*|nvparsers|nvcaffe_parser|nvptxcompiler\\w*)$",
                         name))
        return;
    describe_library_of(lead, library);
    lead_set(lead, "product", str_or(lead_get(lead, "product"), "a part of the CUDA toolkit"));
    lead_set(lead, "flag",
             str_format(str_contains(lead->clue->text, ".lib'") ? "%s.lib" : "-l%s", name));
    struct suspect *suspect = suspect_add(the_case, lead, "link-not-found");
    suspect->subject = lead_get(lead, "flag");
    suspect->weight = WEIGHT_ROOT;
    if (lead_get(lead, "configure") &&
        !lead_get(lead, "configure_failed")) /* configure only asks */
        suspect->finding->severity = SEVERITY_NOTE;
}

void log_link_needed(struct log_case *the_case, struct lead *lead)
{
    const char *soname = lead_get(lead, "soname");
    lead_set(lead, "releases", soname_releases(soname));
    lead_flag(lead, "is_driver", library_is_driver_part(soname));
    struct suspect *suspect = suspect_add(the_case, lead, "link-needed");
    suspect->subject = soname;
}
