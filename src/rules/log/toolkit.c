/* A toolkit against its GPU targets, its PTX and its host compiler. */
#include "base/version.h"
#include "facts/gpus.h"
#include "facts/releases.h"
#include "rules/log/case.h"

/* A target that no toolkit has dropped can only be too new. For the others the toolkit's version
 * decides; without it, the likelier reason does. */
static const char *architecture_cause(const struct row *architecture, const char *toolkit)
{
    const char *first = row_text(architecture, "first_toolkit");
    const char *last = row_text(architecture, "last_toolkit");
    if (!architecture)
        return "toolkit-or-target";
    return !last || version_below(toolkit, first) ? "toolkit-too-old" : "toolkit-too-new";
}

void log_architecture(struct log_case *the_case, struct lead *lead)
{
    const char *arch = lead_get(lead, "arch");
    const struct row *architecture = arch ? gpu_architecture(gpu_parse(arch)) : NULL;
    const char *first = row_text(architecture, "first_toolkit");
    const char *last = row_text(architecture, "last_toolkit");
    const char *toolkit = version_cut(lead_get(lead, "toolkit"), 2);
    const char *variant_since =
        row_text(architecture, str_ends(arch, "f") ? "f_target_since" : "a_target_since");
    if (variant_since && (str_ends(arch, "a") || str_ends(arch, "f")))
        first = variant_since;
    /* A toolkit that the log mentions, and that knows the target, is not the one that ran. */
    if (!version_below(toolkit, first) && !version_below(last, toolkit))
        toolkit = NULL;
    lead_set(lead, "toolkit", toolkit);
    lead_set(lead, "first", first);
    lead_set(lead, "last", last);
    suspect_add(the_case, lead, architecture_cause(architecture, toolkit));
}

void log_ptx_version(struct log_case *the_case, struct lead *lead)
{
    suspect_add(the_case, lead,
                lead_get(lead, "jit") ? "ptx-newer-than-driver" : "ptx-newer-than-ptxas");
}

void log_host_compiler(struct log_case *the_case, struct lead *lead)
{
    const char *cuda = str_or(lead_get(lead, "cuda"), version_cut(lead_get(lead, "toolkit"), 2));
    const char *compiler = lead_get(lead, "compiler");
    bool is_gcc = !compiler || str_contains(compiler, "g++") || str_ends(compiler, "c++");
    const char *limit = lead_get(lead, "limit");
    if (!limit && is_gcc && !str_contains(compiler, "clang") &&
        version_below(row_text(release_row(cuda), "max_gcc_major"), lead_get(lead, "found")))
        limit = row_text(release_row(cuda), "max_gcc_major");
    int needed =
        lead_get(lead, "found") ? str_number(lead_get(lead, "found")) : str_number(limit) + 1;
    const char *next = limit ? release_first_accepting(false, needed) : NULL;
    lead_set(lead, "cuda", cuda);
    lead_set(lead, "limit", limit);
    lead_set(lead, "next", next);
    suspect_add(the_case, lead, "host-compiler");
}
