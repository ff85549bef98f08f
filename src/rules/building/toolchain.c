/* The toolkit that a build would use: against the variables, the compiler, glibc, the GPUs and the
 * framework. */
#include "base/escape.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/gpus.h"
#include "facts/releases.h"
#include "judge/describe.h"
#include "rules/families.h"

static const char *first_accepting(const struct compiler *compiler)
{
    return release_first_accepting(compiler->is_clang, str_number(compiler->version));
}

static void advise_switch(const struct judge *judge, struct finding *finding,
                          const struct toolkit *toolkit)
{
    const char *path = str_format("%s:%s", path_join(toolkit->folder, "bin"),
                                  str_or(judge_variable(judge, "PATH"), "/usr/bin:/bin"));
    struct fix *fix = finding_add_fix(finding,
                                      str_format("export CUDA_HOME=%s PATH=%s:\"$PATH\"",
                                                 escape_shell(toolkit->folder),
                                                 escape_shell(path_join(toolkit->folder, "bin"))),
                                      "build with CUDA %s", toolkit->version);
    VEC_PUSH(fix->settings, (struct setting){"CUDA_HOME", toolkit->folder});
    VEC_PUSH(fix->settings, (struct setting){"PATH", path});
}

/* Offers the newest installed toolkit from `from` to `last` that this system can build with. */
static bool offer_installed(const struct judge *judge, struct finding *finding, const char *from,
                            const char *last)
{
    const struct toolchain *toolchain = judge->evidence->toolchain;
    const struct toolkit *best = NULL;
    VEC_EACH_POINTER(toolkit, toolchain->toolkits)
        if (toolkit != toolchain->active && toolkit->nvcc && toolkit->version &&
            !toolkit->header_conflict && toolkit_accepts(toolkit, &toolchain->compiler) &&
            !version_below(toolkit->version, from) && !version_below(last, toolkit->version) &&
            !version_below(version_cut(judge->machine->max_cuda, 1), toolkit->version) &&
            (!best || version_below(best->version, toolkit->version)))
            best = toolkit;
    if (best)
        advise_switch(judge, finding, best);
    return best;
}

static void report_no_toolkit(struct judge *judge, const struct toolchain *toolchain)
{
    const struct compiler *compiler = &toolchain->compiler;
    bool has_nvcc = false;
    VEC_EACH_POINTER(toolkit, toolchain->toolkits)
        has_nvcc |= toolkit->nvcc != NULL;
    if ((!has_nvcc && !compiler->version) || judge->evidence->image)
        return;
    const char *first = compiler->version ? first_accepting(compiler) : NULL;
    const char *accepted =
        !compiler->version ? ""
        : first ? str_format("; CUDA %s and later accept %s", first, compiler_describe(compiler))
                : str_format("; no CUDA up to %s accepts %s", release_newest(),
                             compiler_describe(compiler));
    struct finding *finding = finding_add(
        judge->conclusions, SEVERITY_NOTE, "toolkit-not-found", "%s, which only building needs%s",
        has_nvcc ? "nvcc is not on PATH" : "there is no nvcc", accepted);
    finding->symptom = "a build stops with \"nvcc: command not found\"; built programs, wheels and "
                       "jars need no toolkit";
    if (!offer_installed(judge, finding, NULL, NULL))
        finding_add_fix(finding,
                        str_format("conda install -c conda-forge cuda-nvcc%s",
                                   judge->machine->max_cuda
                                       ? str_format(" 'cuda-version<=%s'", judge->machine->max_cuda)
                                       : ""),
                        "to build without root, with a compiler that fits");
}

static void check_variable(struct judge *judge, const struct toolchain *toolchain,
                           const struct toolkit_variable *variable)
{
    const struct toolkit *active = toolchain->active;
    bool differs =
        variable->toolkit && active && version_differs(variable->toolkit->version, active->version);
    bool is_a_part =
        !variable->toolkit && pattern_matches("/(bin|lib64|include|nvcc)/?$", variable->value);
    if (variable->exists && !differs && !is_a_part)
        return;
    struct finding *finding =
        differs ? finding_add(judge->conclusions, SEVERITY_WARNING, "toolkit-mismatch",
                              "%s is CUDA %s, but %s is CUDA %s",
                              toolchain->is_on_path ? "the nvcc on PATH" : active->found,
                              active->version, variable->name, variable->toolkit->version)
                : finding_add(judge->conclusions, active ? SEVERITY_WARNING : SEVERITY_NOTE,
                              "toolkit-not-found", "%s names %s, which %s", variable->name,
                              variable->value,
                              variable->exists ? "is not the top of a toolkit" : "does not exist");
    if (active)
        finding_add_evidence(finding, "nvcc is %s", active->nvcc);
    finding_add_evidence(finding, "%s=%s", variable->name, variable->value);
    finding->symptom =
        differs
            ? "a build takes its compiler from one toolkit, and headers or libraries from the other"
            : "builds that follow the variable do not find nvcc or the headers";
    finding_add_setting(
        finding, variable->name, active ? active->folder : NULL,
        active ? str_format("use CUDA %s throughout", str_or(active->version, "of that nvcc"))
               : "unset it");
    if (differs && variable->toolkit->nvcc)
        advise_switch(judge, finding, variable->toolkit);
}

/* A gcc may have been installed without its C++ half. */
static int merit(const struct compiler *compiler)
{
    return 2000 * str_contains(path_name(compiler->path), "++") + 1000 * !compiler->is_clang +
           str_number(compiler->version);
}

static void report_absent_compiler(struct judge *judge, const char *variable)
{
    struct finding *finding =
        finding_add(judge->conclusions, SEVERITY_ERROR, "host-compiler-unsupported",
                    "%s names a host compiler that does not exist", variable);
    finding_add_evidence(finding, "%s=%s", variable, str_or(judge_variable(judge, variable), ""));
    finding->symptom = "nvcc stops with \"No such file or directory\"";
    finding_add_setting(finding, variable, NULL, "let nvcc take the gcc on PATH");
}

static void advise_compiler(const struct judge *judge, struct finding *finding,
                            const struct toolchain *toolchain)
{
    const struct compiler *best = NULL;
    VEC_EACH(other, toolchain->other_compilers) {
        bool has_limit =
            other->is_clang ? toolchain->active->max_clang : toolchain->active->max_gcc;
        if (other->path && other->version && has_limit &&
            toolkit_accepts(toolchain->active, other) && (!best || merit(other) > merit(best)))
            best = other;
    }
    if (!best)
        return;
    /* Of several -ccbin options, nvcc takes the last. */
    const char *before = judge_variable(judge, "NVCC_APPEND_FLAGS");
    finding_add_setting(
        finding, "NVCC_APPEND_FLAGS",
        str_format("%s%s-ccbin %s", str_or(before, ""), before ? " " : "", best->path),
        str_format("give nvcc -ccbin %s, which is %s (CMake: CUDAHOSTCXX)", best->path,
                   compiler_describe(best)));
}

static void check_compiler(struct judge *judge, const struct toolchain *toolchain)
{
    const struct toolkit *toolkit = toolchain->active;
    const struct compiler *compiler = &toolchain->compiler;
    if (!compiler->path && toolchain->compiler_chosen_by)
        report_absent_compiler(judge, toolchain->compiler_chosen_by);
    else if (!compiler->version)
        unchecked_add(judge->conclusions, "the host compiler",
                      compiler->path ? "its version does not show"
                                     : "no gcc was found, and nvcc needs one");
    if (toolkit_accepts(toolkit, compiler))
        return;
    bool is_overridden =
        str_contains(judge_variable(judge, "NVCC_APPEND_FLAGS"), "-allow-unsupported-compiler") ||
        str_contains(judge_variable(judge, "NVCC_PREPEND_FLAGS"), "-allow-unsupported-compiler");
    bool suits_cmake =
        toolchain->cmake_compiler.version && toolkit_accepts(toolkit, &toolchain->cmake_compiler);
    int limit = compiler->is_clang ? toolkit->max_clang : toolkit->max_gcc;
    struct finding *finding = finding_add(
        judge->conclusions,
        is_overridden ? SEVERITY_NOTE
        : suits_cmake ? SEVERITY_WARNING
                      : SEVERITY_ERROR,
        "host-compiler-unsupported", "%s is too new for CUDA %s, which accepts %s up to %d",
        compiler_describe(compiler), str_or(toolkit->version, "here"),
        compiler->is_clang ? "Clang" : "GCC", limit);
    finding_add_evidence(finding, "%s would run %s, by %s", toolkit->nvcc, compiler->path,
                         str_or(toolchain->compiler_chosen_by, "PATH"));
    if (suits_cmake)
        finding_add_evidence(finding, "CUDAHOSTCXX names one that fits, but only CMake reads it");
    finding->symptom =
        is_overridden
            ? "-allow-unsupported-compiler lets it compile, and its headers may then fail"
            : "nvcc stops with \"unsupported GNU version\" or \"unsupported clang version\"";
    advise_compiler(judge, finding, toolchain);
    offer_installed(judge, finding, NULL, NULL);
    if (!finding->fixes.count && toolkit->max_gcc)
        finding_add_fix(
            finding, str_format("conda install -c conda-forge gxx_linux-64=%d", toolkit->max_gcc),
            "install g++-%d, and name it with -ccbin; without root", toolkit->max_gcc);
    if (first_accepting(compiler))
        finding_add_fix(finding, NULL, "or use CUDA %s or later, which accepts this compiler",
                        first_accepting(compiler));
}

static void check_glibc(struct judge *judge, const struct toolchain *toolchain)
{
    const struct toolkit *toolkit = toolchain->active;
    const struct row *conflict =
        table_find("glibc-conflicts", "functions", toolkit->header_conflict);
    if (!conflict)
        return;
    struct finding *finding = finding_add(
        judge->conclusions, toolkit->conflict_header ? SEVERITY_ERROR : SEVERITY_WARNING,
        "glibc-too-new-for-toolkit", "glibc %s is too new for CUDA %s", toolchain->glibc,
        toolkit->version);
    finding_add_evidence(finding, "from %s on, glibc declares %s in another way than %s",
                         row_text(conflict, "glibc"), toolkit->header_conflict,
                         str_or(toolkit->conflict_header, "that release's headers"));
    finding->symptom = "every .cu file fails with \"exception specification is incompatible with "
                       "that of previous function\"";
    if (!offer_installed(judge, finding, NULL, NULL))
        finding_add_fix(finding, NULL, "use CUDA %s or later", row_text(conflict, "fixed_in"));
    finding_add_fix(finding, "conda install -c conda-forge gxx_linux-64 sysroot_linux-64=2.28",
                    "or build with conda's compiler, which brings the headers of an older glibc");
}

static void check_gpu(struct judge *judge, const struct toolkit *toolkit, const struct gpu *gpu)
{
    const char *first = row_text(gpu_architecture(gpu->sm), "first_toolkit");
    const char *last = row_text(gpu_architecture(gpu->sm), "last_toolkit");
    bool is_dropped = version_below(last, toolkit->version);
    if (!is_dropped && !version_below(toolkit->version, first))
        return;
    bool is_only_kind = true;
    VEC_EACH(other, judge->machine->gpus) {
        if (other < gpu && other->sm == gpu->sm)
            return;
        is_only_kind &=
            !other->sm ||
            version_below(row_text(gpu_architecture(other->sm), "last_toolkit"), toolkit->version);
    }
    struct finding *finding = finding_add(
        judge->conclusions, is_dropped && is_only_kind ? SEVERITY_ERROR : SEVERITY_WARNING,
        "arch-unsupported-by-toolkit", "CUDA %s cannot build for %s", toolkit->version,
        gpu_label(judge->machine, gpu));
    finding_add_evidence(finding, "sm_%d takes %s; %s is CUDA %s", gpu->sm, gpu_toolkits(gpu->sm),
                         toolkit->nvcc, toolkit->version);
    finding->symptom = str_format("nvcc stops with \"Unsupported gpu architecture 'compute_%d'\"%s",
                                  gpu->sm, is_dropped ? "" : "; PTX for an older GPU still runs");
    if (!offer_installed(judge, finding, first, last))
        finding_add_fix(finding, NULL, "build with %s", gpu_toolkits(gpu->sm));
}

static void check_driver(struct judge *judge, const struct toolkit *toolkit)
{
    const char *max_cuda = judge->machine->max_cuda;
    if (!version_below(version_cut(max_cuda, 1), toolkit->version))
        return;
    struct finding *finding =
        finding_add(judge->conclusions, SEVERITY_WARNING, "driver-too-old",
                    "what CUDA %s builds will not run on this driver, which supports up to CUDA %s",
                    toolkit->version, max_cuda);
    finding_add_evidence(finding, "nvcc is %s", toolkit->nvcc);
    finding->symptom =
        str_format("its programs fail with %s", describe_status(STATUS_INSUFFICIENT_DRIVER));
    if (!offer_installed(judge, finding, NULL, NULL))
        finding_add_fix(finding, NULL, "build with CUDA %s or older", max_cuda);
    finding_add_fix(finding, NULL, "or update the driver to %s or later",
                    str_or(release_lowest_driver(toolkit->version), "the newest"));
}

static void check_framework(struct judge *judge, const struct toolchain *toolchain,
                            const struct framework *framework)
{
    const struct row *record = table_find("frameworks", "package", framework->name);
    const struct toolkit *toolkit = toolchain->active;
    VEC_EACH(variable, toolchain->variables)
        if (variable == toolchain->variables.items && variable->toolkit)
            toolkit = variable->toolkit;
    if (!row_text(record, "builds_with_nvcc") ||
        !version_differs(framework->cuda, toolkit->version))
        return;
    bool is_major = version_differs(version_cut(framework->cuda, 1), toolkit->version);
    struct finding *finding =
        finding_add(judge->conclusions, is_major ? SEVERITY_WARNING : SEVERITY_NOTE,
                    "toolkit-mismatch", "%s was built with CUDA %s, and nvcc is CUDA %s%s",
                    row_text(record, "title"), framework->cuda, toolkit->version,
                    is_major ? "" : ", which is near enough to build extensions");
    finding_add_evidence(finding, "%s against %s", framework->folder, toolkit->folder);
    finding->symptom =
        is_major ? row_text(record, "builds_with_nvcc") : "building an extension prints a warning";
    if (!is_major)
        finding_add_fix(finding, NULL, "nothing needs to change");
    else if (!offer_installed(judge, finding, version_cut(framework->cuda, 1),
                              version_cut(framework->cuda, 1)))
        finding_add_fix(finding,
                        str_format("conda install -c conda-forge cuda-nvcc cuda-version=%s",
                                   escape_shell(framework->cuda)),
                        "to build extensions, install that toolkit; without root");
}

void rules_toolchain(struct judge *judge)
{
    const struct toolchain *toolchain = judge->evidence->toolchain;
    if (!toolchain)
        return;
    VEC_EACH(variable, toolchain->variables)
        if (toolchain->active || !judge->evidence->image)
            check_variable(judge, toolchain, variable);
    if (!toolchain->active) {
        report_no_toolkit(judge, toolchain);
        return;
    }
    if (!toolchain->active->version)
        unchecked_add(judge->conclusions, toolchain->active->nvcc,
                      "its files do not show its version");
    size_t first = judge->conclusions->findings.count;
    check_compiler(judge, toolchain);
    check_glibc(judge, toolchain);
    VEC_EACH(gpu, judge->machine->gpus)
        check_gpu(judge, toolchain->active, gpu);
    check_driver(judge, toolchain->active);
    if (judge->evidence->python)
        VEC_EACH(framework, judge->evidence->python->frameworks)
            check_framework(judge, toolchain, framework);
    /* Nothing shows that anyone builds with a toolkit that is merely installed, or in an image. */
    for (size_t i = first; (toolchain->is_last_resort || judge->evidence->image) &&
                           i < judge->conclusions->findings.count;
         i++) {
        struct finding *finding = judge->conclusions->findings.items[i];
        finding->severity = finding->severity == SEVERITY_ERROR ? SEVERITY_WARNING : SEVERITY_NOTE;
    }
}
