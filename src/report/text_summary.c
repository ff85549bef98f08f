/* The head of `check`: what the target is, the CUDA libraries that load, the driver and the GPUs.
 */
#include <string.h>

#include "base/version.h"
#include "diagnose/target.h"
#include "facts/java.h"
#include "facts/libraries.h"
#include "judge/describe.h"
#include "report/text.h"

const char *text_version(const struct object *object)
{
    const struct identity *identity = &object->identity;
    if (identity->stub_symptom)
        return "stub";
    if (!identity->cuda ||
        (version_agrees(identity->version, identity->cuda) &&
         !str_contains(identity->component, "cublas") && version_length(identity->cuda) > 1))
        return str_or(identity->version, "");
    if (!identity->version)
        return str_format("(CUDA %s)", identity->cuda);
    return str_format("%s (CUDA %s)", identity->version, identity->cuda);
}

struct line {
    const char *label, *value, *detail;
    enum ink ink;
};
typedef VEC(struct line) line_list;

static void add_line(line_list *lines, const char *label, const char *value, const char *detail)
{
    VEC_PUSH(*lines, (struct line){label, value, detail, INK_PLAIN});
}

static void write_lines(const struct terminal *terminal, line_list lines)
{
    int labels = 0;
    int values = 0;
    VEC_EACH(line, lines) {
        if ((int)strlen(line->label) > labels)
            labels = (int)strlen(line->label);
        if (line->detail && (int)strlen(line->value) > values)
            values = (int)strlen(line->value);
    }
    VEC_EACH(line, lines) {
        terminal_write(terminal, INK_PLAIN, "  %-*s  ", labels, line->label);
        terminal_write(terminal, line->ink, "%-*s", line->detail ? values : 0, line->value);
        if (line->detail)
            terminal_write(terminal, INK_FAINT, "  %s", line->detail);
        terminal_end_line(terminal);
    }
}

/* The parts of a product share one line as long as their versions agree. */
static bool repeats_earlier_part(const struct process_model *process, const struct object *object)
{
    VEC_EACH_POINTER(earlier, process->objects) {
        if (earlier == object)
            break;
        if (earlier->state == OBJECT_LOADED && object_is(earlier, object_kind(object)) &&
            !version_differs(earlier->identity.version, object->identity.version))
            return true;
    }
    return false;
}

static const char *describe_version(const struct object *object)
{
    const char *version = text_version(object);
    if (*version)
        return version;
    if (object->package && object->package->version)
        return str_format("package %s", object->package->version);
    return "unknown version";
}

static void add_object(line_list *lines, const struct terminal *terminal,
                       const struct process_model *process, const struct object *object,
                       bool lists_code)
{
    const struct gpu_code *code = &object->code;
    const char *component = object_is(object, object_kind(object)) ? object_kind(object) : NULL;
    if (component && (terminal->verbose || !repeats_earlier_part(process, object)))
        add_line(lines, library_title(component), describe_version(object), object->path);
    if (!lists_code || (component && object->via != VIA_TARGET))
        return;
    const char *whose = "";
    if (object->via != VIA_TARGET)
        whose = str_format(", in %s", object_label(object));
    if (code->static_cudart && !component)
        add_line(lines, library_title("cudart"),
                 str_format("%s, linked statically%s", code->static_cudart, whose), NULL);
    const char *targets = gpu_code_describe(code);
    if (!targets)
        return;
    if (code->toolkit)
        targets = str_format("%s, from CUDA %s", targets, code->toolkit);
    add_line(lines, "GPU code", str_format("%s%s", targets, whose), NULL);
}

static void add_machine(line_list *lines, const struct diagnosis *diagnosis)
{
    const struct machine *machine = &diagnosis->evidence.machine;
    if (machine->driver || machine->max_cuda) {
        const char *driver = str_or(machine->driver, "running");
        if (machine->max_cuda)
            driver = str_format("%s, for CUDA up to %s", driver, machine->max_cuda);
        if (machine->given)
            driver = str_format("%s (given)", driver);
        add_line(lines, "driver", driver, NULL);
    } else if (!diagnosis->evidence.target && !machine_has_driver(machine)) {
        add_line(lines, "driver", machine->gpus.count ? "not loaded" : "none, and no NVIDIA GPU",
                 NULL);
    }
    VEC_EACH(verdict, diagnosis->conclusions.verdicts) {
        add_line(lines, str_format("GPU %td", verdict->gpu_index),
                 str_format("%s: %s", verdict->gpu_model, verdict->text), NULL);
        VEC_LAST(*lines)->ink = terminal_ink(verdict->severity);
    }
}

static void add_toolchain(line_list *lines, const struct terminal *terminal,
                          const struct toolchain *toolchain)
{
    enum { MOST_LISTED = 4 };
    str_list more = {0};
    VEC_EACH(toolkit, toolchain->toolkits) {
        const struct toolkit *one = *toolkit;
        const char *version = str_or(one->version, "unknown version");
        if (one != toolchain->active && toolkit >= toolchain->toolkits.items + MOST_LISTED &&
            !terminal->verbose) {
            VEC_PUSH(more, version);
            continue;
        }
        if (one == toolchain->active)
            version = str_format("%s (active)", version);
        else if (!one->nvcc)
            version = str_format("%s (no nvcc)", version);
        add_line(lines, "toolkit", version, str_format("%s, by %s", one->folder, one->found));
    }
    if (more.count)
        add_line(lines, "toolkit", str_format("also %s; -v lists them", str_join_some(more, 8)),
                 NULL);
    if (!toolchain->toolkits.count)
        add_line(lines, "toolkit", "none", NULL);
    add_line(lines, "compiler",
             toolchain->compiler.path ? compiler_describe(&toolchain->compiler) : "none",
             toolchain->compiler.path);
}

static void add_active_environment(line_list *lines, const struct python_environment *python)
{
    if (!python) {
        add_line(lines, "environment", "none is active", NULL);
        return;
    }
    const char *text = python->kind;
    if (python->version)
        text = str_format("%s, Python %s", text, python->version);
    add_line(lines, "environment", text, python->prefix);
}

static const char *describe_build(const struct framework *framework)
{
    if (framework->cuda)
        return str_format("CUDA %s", framework->cuda);
    return framework->uses_cuda ? "CUDA" : "no CUDA";
}

static void add_frameworks(line_list *lines, const struct python_environment *python)
{
    if (!python)
        return;
    VEC_EACH(framework, python->frameworks) {
        const char *title = row_text(table_find("frameworks", "package", framework->name), "title");
        const char *version = str_or(framework->version, "unknown version");
        add_line(lines, title, str_format("%s (%s)", version, describe_build(framework)), NULL);
    }
}

static void add_artifacts(line_list *lines, const struct evidence *evidence)
{
    str_list seen = {0};
    VEC_EACH_POINTER(class_path, evidence->class_paths)
        VEC_EACH(artifact, class_path->artifacts) {
            bool is_for_here =
                !artifact->classifier || str_starts(artifact->classifier, class_path->platform);
            if (!row_text(java_kind(artifact), "family") || !is_for_here ||
                str_list_has(seen, artifact_describe(artifact)))
                continue;
            VEC_PUSH(seen, artifact_describe(artifact));
            const char *text = str_or(artifact->version, "unknown version");
            if (artifact->classifier)
                text = str_format("%s %s", text, artifact->classifier);
            add_line(lines, artifact->name, text, NULL);
        }
}

static void add_gpus_used(line_list *lines, const struct run *run)
{
    enum { MOST_LISTED = 8 };
    str_list uuids = {0};
    VEC_EACH_POINTER(process, run->processes)
        VEC_EACH(use, process->gpus)
            if (uuids.count < MOST_LISTED)
                str_list_add_once(&uuids, use->uuid);
    VEC_EACH_POINTER(uuid, uuids) {
        traced_list users = {0};
        VEC_EACH_POINTER(process, run->processes)
            VEC_EACH(use, process->gpus)
                if (str_equal(use->uuid, uuid) && (!users.count || *VEC_LAST(users) != process))
                    VEC_PUSH(users, process);
        add_line(lines, str_format("%.12s", uuid), str_format("used by %s", traced_labels(users)),
                 NULL);
    }
}

static const char *count_results(gpu_test_list tests, enum ink *ink)
{
    size_t passed = 0;
    size_t bad = 0;
    VEC_EACH_POINTER(test, tests) {
        passed += gpu_test_has_passed(test);
        bad += gpu_test_is_bad(test);
    }
    if (bad) {
        *ink = INK_RED;
        return str_format("%zu of %zu failed", bad, tests.count);
    }
    if (passed == tests.count) {
        *ink = INK_GREEN;
        return str_format("%zu passed", passed);
    }
    *ink = INK_YELLOW;
    return str_format("%zu passed, %zu not run", passed, tests.count - passed);
}

static void add_layer(line_list *lines, const struct terminal *terminal,
                      const struct evidence *evidence, gpu_test_list tests)
{
    const struct gpu_test *first = tests.items[0];
    const char *title = gpu_test_layer_title(first);
    bool names_file = !gpu_test_is_own(first) || str_equal(first->layer, "driver");
    object_list objects = evidence_objects(evidence);
    VEC_EACH_POINTER(object, objects)
        if (names_file && str_equal(object->path, first->library) && object->identity.version)
            title = str_format("%s %s", title, object->identity.version);
    struct line line = {str_format("  %s", title), .detail = names_file ? first->library : NULL};
    line.value = count_results(tests, &line.ink);
    VEC_PUSH(*lines, line);
    VEC_EACH_POINTER(test, tests) {
        const char *detail = str_or(test->wrong, str_or(test->unrepeatable, test->problem));
        if (!detail && test->allowed && !str_equal(test->allowed, "0"))
            detail = str_format("an error of %s, of %s allowed", test->error, test->allowed);
        if (terminal->verbose)
            add_line(lines, str_format("    %s", test->name), gpu_test_result(test), detail);
    }
}

static void add_tests_of(line_list *lines, const struct terminal *terminal,
                         const struct evidence *evidence, int gpu)
{
    const struct verification *verification = evidence->verification;
    str_list shown = {0};
    VEC_EACH_POINTER(first, verification->tests) {
        const char *key = str_format("%s %s", first->layer, first->library);
        gpu_test_list tests = {0};
        if (first->gpu != gpu || str_list_has(shown, key))
            continue;
        VEC_PUSH(shown, key);
        VEC_PUSH(tests, first);
        VEC_EACH_POINTER(test, verification->tests)
            if (test != first && test->gpu == gpu && str_equal(test->layer, first->layer) &&
                str_equal(test->library, first->library))
                VEC_PUSH(tests, test);
        add_layer(lines, terminal, evidence, tests);
    }
    VEC_EACH(rate, verification->rates)
        if (rate->gpu == gpu)
            add_line(lines, str_format("  soak, %s", rate->type),
                     str_format("%.1f TFLOP/s", (double)rate->gigaflops / 1000),
                     str_format("%lu products of %dx%dx%d", rate->products, rate->side, rate->side,
                                rate->depth));
}

static void add_verification(line_list *lines, const struct terminal *terminal,
                             const struct evidence *evidence)
{
    const struct verification *verification = evidence->verification;
    VEC_EACH(gpu, verification->gpus) {
        add_line(lines, str_format("GPU %d", gpu->number),
                 str_format("%s, sm_%d; seed %lu", gpu->name, gpu->sm, verification->seed), NULL);
        add_tests_of(lines, terminal, evidence, gpu->number);
    }
    line_list together = {0};
    add_tests_of(&together, terminal, evidence, ALL_GPUS);
    if (together.count)
        add_line(lines, "all GPUs", "", NULL);
    VEC_EACH(line, together)
        VEC_PUSH(*lines, *line);
}

void text_summary(const struct terminal *terminal, const struct diagnosis *diagnosis)
{
    const struct evidence *evidence = &diagnosis->evidence;
    text_heading(terminal, evidence);
    if (evidence->log)
        return;
    bool is_machine = !evidence->target;
    struct process_model all = {.objects = evidence_objects(evidence)};
    /* To fit one screen, the machine's summary lists only the driver's libraries. */
    if (is_machine && !terminal->verbose)
        all.objects = evidence->processes.items[0]->objects;
    bool lists_code = target_kind_of(evidence)->is_one_program || terminal->verbose;
    line_list lines = {0};
    if (evidence->verification) {
        add_verification(&lines, terminal, evidence);
        write_lines(terminal, lines);
        return;
    }
    if (!is_machine)
        add_frameworks(&lines, evidence->python);
    add_artifacts(&lines, evidence);
    VEC_EACH_POINTER(object, all.objects)
        if (object->state == OBJECT_LOADED && (object_kind(object) || lists_code) &&
            (!object->is_aside || object->identity.member.role == ROLE_CORE || terminal->verbose))
            add_object(&lines, terminal, &all, object, lists_code);
    if (evidence_uses_driver(evidence))
        add_machine(&lines, diagnosis);
    if (evidence->run)
        add_gpus_used(&lines, evidence->run);
    if (evidence->toolchain && (is_machine || evidence->toolchain->toolkits.count))
        add_toolchain(&lines, terminal, evidence->toolchain);
    if (is_machine) {
        add_active_environment(&lines, evidence->python);
        add_frameworks(&lines, evidence->python);
    }
    write_lines(terminal, lines);
}
