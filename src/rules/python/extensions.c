/* Extension modules against the framework or the Python that they were built for. */
#include <string.h>

#include "advice/python.h"
#include "base/demangle.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/version.h"
#include "facts/libraries.h"
#include "rules/families.h"

static const char *package_name(const struct judge *judge, const struct object *module)
{
    const char *relative = python_relative(judge->evidence->python, module->path);
    return module->package ? module->package->name
           : relative      ? str_slice(relative, strcspn(relative, "/."))
                           : object_label(module);
}

static void advise_rebuild(const struct judge *judge, struct finding *finding,
                           const struct object *module, const char *host)
{
    const char *name = package_name(judge, module);
    finding_add_fix(finding, NULL, "install the release of %s that was made for %s", name, host);
    if (module->package && str_equal(module->package->manager, "pip"))
        finding_add_fix(finding,
                        str_format("%s --force-reinstall --no-deps --no-cache-dir "
                                   "--no-build-isolation --no-binary :all: %s",
                                   python_pip(judge->evidence->python, "install"),
                                   escape_shell(name)),
                        "or, if it has a source package, build it here");
}

static const char *describe_framework(const struct row *record, const struct framework *framework)
{
    return framework->version ? str_format("%s %s", row_text(record, "title"), framework->version)
                              : str_format("this %s", row_text(record, "title"));
}

static void check_missing(struct judge *judge, const struct object *missing)
{
    const struct row *record = table_match("frameworks", "libraries", missing->name);
    const struct object *module = missing->needed_by;
    const struct framework *framework =
        python_framework(judge->evidence->python, row_text(record, "package"));
    if (!record || !module || missing->package || judge_finding_for(judge, missing) ||
        (framework && path_below(module->path, framework->folder)))
        return;
    const char *name = package_name(judge, module);
    const char *title = row_text(record, "title");
    struct finding *finding;
    if (!framework) {
        finding =
            finding_add(judge->conclusions, SEVERITY_ERROR, "library-missing",
                        "%s needs %s, of %s, which is not installed", name, missing->name, title);
        finding_add_fix(finding, str_format("pip install %s", row_text(record, "package")),
                        "install the %s that it was built for", title);
    } else if (!framework->uses_cuda && str_contains(missing->name, "cuda")) {
        finding = finding_add(judge->conclusions, SEVERITY_ERROR, "cpu-only-build",
                              "%s was built for %s with CUDA, but %s is a build without", name,
                              title, describe_framework(record, framework));
        python_advice_build(judge, finding, framework);
        finding_add_fix(finding, NULL, "install builds of the two that belong together");
    } else {
        finding = finding_add(judge->conclusions, SEVERITY_ERROR, "abi-mismatch",
                              "%s was built for another %s than %s", name, title,
                              describe_framework(record, framework));
        advise_rebuild(judge, finding, module, describe_framework(record, framework));
    }
    finding_add_evidence(finding, "%s needs %s, which is not found", module->path, missing->name);
    finding->symptom =
        str_format("the import fails: \"%s: cannot open shared object file\"", missing->name);
    VEC_EACH(need, module->needs)
        if (need->object->state == OBJECT_MISSING && !need->object->identity.is_driver_part)
            judge_blame(judge, need->object, finding);
}

static void check_symbols(struct judge *judge, struct object *module)
{
    const struct python_environment *python = judge->evidence->python;
    const struct unbound_symbol *first = NULL;
    const char *product = NULL;
    VEC_EACH(symbol, module->unbound) {
        const struct row *foreign = table_match("foreign-symbols", "pattern", symbol->name);
        if (python_is_intruder(python, symbol->provider))
            return;
        if (!row_is(foreign, "cause", "other-abi") || (first && (first->twin || !symbol->twin)))
            continue;
        first = symbol;
        product = row_text(foreign, "product");
    }
    const struct row *record = table_find("frameworks", "product", product);
    const struct framework *framework = python_framework(python, row_text(record, "package"));
    if (!first || judge_lacks_a_dependency(judge, module) ||
        (record ? !framework || path_below(module->path, framework->folder) : !python->interpreter))
        return;

    const char *host = record ? describe_framework(record, framework)
                              : str_format("Python %s", str_or(python->version, "here"));
    bool host_is_new = str_contains(first->twin, "cxx11");
    bool is_string_abi = symbols_differ_in_string_abi(first->name, first->twin);
    struct finding *finding = is_string_abi
                                  ? finding_add(judge->conclusions, SEVERITY_ERROR, "abi-mismatch",
                                                "%s was built with another C++ string ABI than %s",
                                                package_name(judge, module), host)
                                  : finding_add(judge->conclusions, SEVERITY_ERROR, "abi-mismatch",
                                                "%s was built for another %s than %s",
                                                package_name(judge, module), product, host);
    finding_add_evidence(finding, "%s has %zu unbound symbol%s", module->path,
                         module->unbound.count, str_plural(module->unbound.count));
    finding_add_evidence(finding, "wanted: %.200s", demangle(first->name));
    if (first->twin)
        finding_add_evidence(finding, "found:  %.200s", demangle(first->twin));
    finding->symptom = str_format("it does not load: \"undefined symbol: %.100s\"; a package that "
                                  "hides this then lacks its operators",
                                  first->name);
    advise_rebuild(judge, finding, module,
                   is_string_abi
                       ? str_format("%s, with -D_GLIBCXX_USE_CXX11_ABI=%d", host, host_is_new)
                       : host);
    VEC_PUSH(judge->explained, module);
}

/* Installing the other CUDA's library would not help: the framework does not open it. */
static void check_cuda_major(struct judge *judge, const struct object *missing)
{
    const struct framework *framework =
        python_framework(judge->evidence->python, judge->process->framework);
    const struct row *shipped = soname_row(missing->name);
    const char *cuda = framework ? version_cut(framework->cuda, 1) : NULL;
    const struct object *module = missing->needed_by;
    if (!framework || !module || module->identity.component || object_is_opened_by_name(missing) ||
        judge_finding_for(judge, missing) ||
        (!version_below(cuda, row_text(shipped, "first_cuda")) &&
         !version_below(row_text(shipped, "last_cuda"), cuda)))
        return;
    const char *host = str_format(
        "%s with CUDA %s",
        describe_framework(table_find("frameworks", "package", framework->name), framework),
        framework->cuda);
    struct finding *finding =
        finding_add(judge->conclusions, SEVERITY_ERROR, "library-missing",
                    "%s needs %s, of CUDA %s, but this is %s", package_name(judge, module),
                    missing->name, soname_releases(missing->name), host);
    finding_add_evidence(finding, "%s was built for another CUDA than the framework", module->path);
    finding->symptom =
        str_format("the import fails: \"%s: cannot open shared object file\"", missing->name);
    advise_rebuild(judge, finding, module, host);
    VEC_EACH(need, module->needs)
        if (need->object->state == OBJECT_MISSING && soname_row(need->name) &&
            !need->object->identity.is_driver_part)
            judge_blame(judge, need->object, finding);
}

void rules_extensions(struct judge *judge)
{
    if (judge->process->kind != PROCESS_IMPORT)
        return;
    VEC_EACH_POINTER(object, judge->process->objects) {
        if (object->state == OBJECT_MISSING) {
            check_missing(judge, object);
            check_cuda_major(judge, object);
        } else if (object->unbound.count)
            check_symbols(judge, object);
    }
}
