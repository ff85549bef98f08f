/* Places the faults that the numerical tests found: in a library, the driver or a card. */
#include "base/arena.h"
#include "facts/libraries.h"
#include "facts/variables.h"
#include "judge/describe.h"
#include "rules/driver/host.h"
#include "rules/families.h"
#include "rules/releases/defects.h"

enum { MOST_SHOWN = 4 };

enum certainty {
    SURE,
    VERY_LIKELY,
    LIKELY,
    UNSURE,
    NOT_PLACED
}; /* The bad tests that have one cause. */
struct fault {
    const struct gpu_test *first;
    const struct object *library; /* NULL if the snapshot lacks it */
    gpu_test_list tests;
    str_list gpus; /* their numbers */

    enum fault_place culprit;
    enum certainty certainty;
    const char *culprit_text, *reason;
    const struct finding *cause; /* what the files already show */
};
typedef VEC(struct fault *) fault_list;

static const char *number_of(int gpu)
{
    return str_format("%d", gpu);
}

static const char *name_gpus(const struct verification *verification, str_list numbers)
{
    const struct tested_gpu *only =
        numbers.count == 1 ? verification_gpu(verification, str_number(numbers.items[0])) : NULL;
    if (only)
        return str_format("GPU %d (%s)", only->number, only->name);
    if (!numbers.count)
        return "the GPUs together";
    return str_format("GPUs %s", str_join(numbers, ", "));
}

static const struct object *object_at(const struct evidence *evidence, const char *path)
{
    object_list objects = evidence_objects(evidence);
    VEC_EACH_POINTER(object, objects)
        if (str_equal(object->path, path))
            return object;
    return NULL;
}

/* A library fails with the GPU below it, and with a library that it stands on. */
static bool explains(const struct fault *fault, const struct gpu_test *test,
                     const struct object *library)
{
    if (gpu_test_is_own(fault->first))
        return gpu_test_is_own(test) || test->gpu == ALL_GPUS ||
               str_list_has(fault->gpus, number_of(test->gpu));
    object_list below = library ? object_closure(library) : (object_list){0};
    object_list above = fault->library ? object_closure(fault->library) : (object_list){0};
    VEC_EACH_POINTER(object, below)
        if (str_equal(object->path, fault->first->library))
            return true;
    VEC_EACH_POINTER(object, above)
        if (str_equal(object->path, test->library))
            return true;
    return str_equal(test->library, fault->first->library);
}

static void add_test(fault_list *faults, const struct evidence *evidence, struct gpu_test *test)
{
    const struct object *library = object_at(evidence, test->library);
    struct fault *home = NULL;
    VEC_EACH_POINTER(fault, *faults)
        if (!home && explains(fault, test, library))
            home = fault;
    if (!home) {
        home = ARENA_NEW(struct fault);
        *home = (struct fault){test, library};
        VEC_PUSH(*faults, home);
    }
    VEC_PUSH(home->tests, test);
    if (test->gpu != ALL_GPUS)
        str_list_add_once(&home->gpus, number_of(test->gpu));
}

/* The GPUs without this fault that passed its first test. */
static str_list find_witnesses(const struct verification *verification, const struct fault *fault,
                               bool *has_twin)
{
    const struct tested_gpu *bad = verification_gpu(verification, fault->first->gpu);
    str_list witnesses = {0};
    VEC_EACH_POINTER(test, verification->tests) {
        const struct tested_gpu *gpu = verification_gpu(verification, test->gpu);
        if (!gpu || !bad || !gpu_test_has_passed(test) ||
            !str_equal(test->name, fault->first->name) ||
            !str_equal(test->library, fault->first->library) ||
            str_list_has(fault->gpus, number_of(test->gpu)))
            continue;
        str_list_add_once(&witnesses, number_of(test->gpu));
        *has_twin |= str_equal(gpu->name, bad->name);
    }
    return witnesses;
}

static bool own_kernels_are_right(const struct verification *verification,
                                  const struct fault *fault)
{
    VEC_EACH_POINTER(test, verification->tests)
        if (str_equal(test->layer, "kernels") && gpu_test_has_passed(test) && test->error &&
            (test->gpu == fault->first->gpu || fault->first->gpu == ALL_GPUS) &&
            test->uses_tensor_cores >= fault->first->uses_tensor_cores)
            return true;
    return false;
}

static const struct finding *find_cause(const struct judge *judge, const struct fault *fault)
{
    object_list involved = fault->library ? object_closure(fault->library) : (object_list){0};
    VEC_EACH_POINTER(finding, judge->conclusions->findings) {
        if (finding->severity != SEVERITY_ERROR || finding->culprit)
            continue;
        if (str_starts(finding->id, "driver-") && !fault->first->wrong &&
            !fault->first->unrepeatable)
            return finding;
        VEC_EACH_POINTER(object, involved)
            if (object->identity.component && object->path &&
                finding_involves(finding, object->path))
                return finding;
    }
    return NULL;
}

static void place(struct fault *fault, enum fault_place culprit, const char *text,
                  enum certainty certainty, const char *reason)
{
    fault->culprit = culprit;
    fault->culprit_text = text;
    fault->certainty = certainty;
    fault->reason = reason;
}

static void place_own_fault(struct fault *fault)
{
    if (fault->gpus.count > 1)
        place(fault, CULPRIT_DRIVER, "the driver", LIKELY,
              "tests that use no library fail on several GPUs, and cards seldom break together");
    else
        place(fault, CULPRIT_DRIVER_OR_CARD, "the driver or the card", SURE,
              "these tests use no library, and only a second GPU could tell the two apart");
}

static void place_library_fault(const struct verification *verification, struct fault *fault)
{
    static const char own_are_right[] = "cuwhy's own kernels are right on the same GPU and driver";
    bool is_rare = true;
    VEC_EACH_POINTER(test, fault->tests)
        is_rare &= test->is_rare;
    if (!own_kernels_are_right(verification, fault))
        place(fault, CULPRIT_UNKNOWN, "the library, the driver or the card", NOT_PLACED,
              "cuwhy's own kernels could not run to tell them apart");
    else if (fault->first->gpu == ALL_GPUS)
        place(fault, CULPRIT_LIBRARY, "the library, or the links between the GPUs", LIKELY,
              "cuwhy's own kernels are right on each GPU alone");
    else if (fault->gpus.count > 1)
        place(fault, CULPRIT_LIBRARY, "the library", VERY_LIKELY,
              str_format("%s, and it fails on several GPUs", own_are_right));
    else if (is_rare)
        place(fault, CULPRIT_LIBRARY, "the library", UNSURE,
              str_format("%s; but a weak card also fails rarely, and only under load",
                         own_are_right));
    else
        place(fault, CULPRIT_LIBRARY, "the library", LIKELY, own_are_right);
}

static void place_fault(const struct judge *judge, struct fault *fault)
{
    const struct verification *verification = judge->evidence->verification;
    bool has_twin = false;
    str_list witnesses = find_witnesses(verification, fault, &has_twin);
    const char *card = name_gpus(verification, fault->gpus);
    const char *contrast =
        str_format("the same driver and libraries pass on %s", name_gpus(verification, witnesses));
    fault->cause = witnesses.count ? NULL : find_cause(judge, fault);
    bool blames_driver = fault->cause && str_starts(fault->cause->id, "driver-");
    if (fault->cause)
        place(fault, blames_driver ? CULPRIT_DRIVER : CULPRIT_LIBRARY,
              blames_driver ? "the driver" : "the library", VERY_LIKELY,
              str_format("%s [%s]", fault->cause->title, fault->cause->id));
    else if (has_twin)
        place(fault, CULPRIT_CARD, card, VERY_LIKELY, contrast);
    else if (witnesses.count)
        place(fault, CULPRIT_CARD, str_format("%s, or the code for that model", card), LIKELY,
              str_format("%s, of another model", contrast));
    else if (gpu_test_is_own(fault->first))
        place_own_fault(fault);
    else
        place_library_fault(verification, fault);
}

static const char *wrongness(const struct gpu_test *test)
{
    return test->wrong;
}

static const char *unsteadiness(const struct gpu_test *test)
{
    return test->unrepeatable;
}

static const char *failure(const struct gpu_test *test)
{
    return test->end >= TEST_FAILED && test->end <= TEST_HUNG ? test->problem : NULL;
}

static const struct aspect {
    const char *(*of)(const struct gpu_test *test);
    const char *id, *claim, *symptom;
} aspects[] = {
    {wrongness, "result-wrong", "gives wrong numbers",
     "calls succeed, and their results are wrong"},
    {unsteadiness, "result-unrepeatable", "gives other numbers each time",
     "results change from run to run, where NVIDIA promises the same bits"},
    {failure, "computation-failed", NULL,
     "a program that does the same work fails in the same way"},
};

static void add_defects(const struct judge *judge, const struct fault *fault,
                        struct finding *finding, const struct object *object)
{
    const struct tested_gpu *gpu =
        verification_gpu(judge->evidence->verification, fault->first->gpu);
    str_list calls = {0};
    VEC_EACH_POINTER(test, fault->tests)
        str_list_add_once(&calls, test->call);
    if (object && object->identity.version &&
        !defects_describe(finding, object, calls, gpu ? gpu->sm : 0, gpu ? gpu->name : ""))
        finding_add_evidence(finding, "no known defect of %s fits", describe_library(object));
}

static void add_fixes(const struct judge *judge, const struct fault *fault, struct finding *finding)
{
    const struct verification *verification = judge->evidence->verification;
    if (fault->cause) {
        finding_add_advice(finding, NULL, "fix %s first, then verify again", fault->cause->id);
        return;
    }
    if (fault->culprit == CULPRIT_LIBRARY || fault->culprit == CULPRIT_UNKNOWN)
        finding_add_advice(
            finding, NULL,
            "install the library again or try another release, and verify that; report "
            "it to NVIDIA if it stays");
    if (fault->culprit == CULPRIT_DRIVER || fault->culprit == CULPRIT_DRIVER_OR_CARD)
        finding_add_advice(finding, NULL, "try another release of the driver");
    if (fault->culprit == CULPRIT_CARD) {
        str_list visible = str_words(judge_variable(judge, "CUDA_VISIBLE_DEVICES"), ",");
        str_list good = {0};
        VEC_EACH(gpu, verification->gpus)
            if (!str_list_has(fault->gpus, number_of(gpu->number)))
                VEC_PUSH(good, (size_t)gpu->number < visible.count ? visible.items[gpu->number]
                                                                   : number_of(gpu->number));
        finding_add_setting(finding, "CUDA_VISIBLE_DEVICES", str_join(good, ","),
                            "use the other GPUs");
    }
    if (fault->culprit == CULPRIT_CARD || fault->culprit == CULPRIT_DRIVER_OR_CARD ||
        fault->certainty == UNSURE)
        finding_add_action(
            finding,
            action_run(RUN_INSPECTS, "nvidia-smi -q -d ECC,ROW_REMAPPER,TEMPERATURE,CLOCK"),
            "look at the card's errors, heat and clocks, and have it replaced if the fault stays");
}

static const char *subject_of(const struct fault *fault)
{
    const char *layer = fault->first->layer;
    if (str_equal(layer, "kernels"))
        return "plain arithmetic";
    if (str_equal(layer, "memory"))
        return "copying memory";
    if (str_equal(layer, "driver"))
        return "the driver";
    if (fault->library && fault->library->identity.component)
        return describe_library(fault->library);
    return library_title(layer);
}

static const char *describe_end(enum gpu_test_end end)
{
    if (end == TEST_HUNG)
        return "hangs";
    return end == TEST_CRASHED ? "crashes" : "fails";
}

static const char *const certainty_names[] = {"sure", "very likely", "likely", "unsure",
                                              "not placed"};

static void add_settings(const struct judge *judge, struct finding *finding)
{
    str_list settings = environment_applied(&judge->evidence->environment).inherited;
    VEC_EACH_POINTER(setting, settings)
        if (row_is(table_match("verify-settings", "pattern", variable_name(setting)), "use",
                   "named"))
            finding_add_evidence(finding, "%s was the same in every run, so it is no excuse",
                                 setting);
    finding_add_evidence(finding, "every run had one stream, one workspace and no atomics, which "
                                  "could otherwise change the bits");
}

static void report_aspect(struct judge *judge, const struct fault *fault,
                          const struct aspect *aspect)
{
    const struct evidence *evidence = judge->evidence;
    const struct verification *verification = evidence->verification;
    gpu_test_list shown = {0};
    VEC_EACH_POINTER(test, fault->tests)
        if (aspect->of(test))
            VEC_PUSH(shown, test);
    if (!shown.count)
        return;
    enum gpu_test_end end = shown.items[0]->end;
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_ERROR, aspect->id, aspect->claim ? STAGE_COMPUTE : STAGE_RUN,
        KEY(fault->first->layer, fault->first->library, key_of_list(fault->gpus)), "%s %s on %s",
        subject_of(fault), str_or(aspect->claim, describe_end(end)),
        name_gpus(verification, fault->gpus));
    finding->culprit = fault->culprit;
    finding->symptom = aspect->symptom;
    if (fault->library)
        describe_object(finding, fault->library);
    for (size_t i = 0; i < shown.count && i < MOST_SHOWN; i++) {
        const struct gpu_test *test = shown.items[i];
        finding_add_evidence(finding, "%s%s%s: %s",
                             fault->gpus.count > 1 ? str_format("GPU %d, ", test->gpu) : "",
                             str_equal(test->layer, fault->first->layer)
                                 ? ""
                                 : str_format("%s, ", gpu_test_layer_title(test)),
                             test->name, aspect->of(test));
    }
    if (shown.count > MOST_SHOWN)
        finding_add_evidence(finding, "and %zu more tests; -v lists them",
                             shown.count - MOST_SHOWN);
    if (aspect->of == unsteadiness)
        add_settings(judge, finding);
    finding_add_evidence(finding, "at fault: %s (%s): %s", fault->culprit_text,
                         certainty_names[fault->certainty], fault->reason);
    if (!fault->cause)
        add_defects(judge, fault, finding, fault->library);
    finding_add_evidence(
        finding, "to replay it, add --seed %lu%s", verification->seed,
        fault->first->gpu == ALL_GPUS ? "" : str_format(" --device %d", fault->first->gpu));
    add_fixes(judge, fault, finding);
}

static void report_failed_start(struct judge *judge, const struct gpu_test *test)
{
    VEC_EACH_POINTER(finding, judge->conclusions->findings)
        if (finding->severity == SEVERITY_ERROR &&
            (str_starts(finding->id, "driver-") || str_equal(finding->id, "device-hidden"))) {
            finding_add_evidence(finding, "%s", test->problem);
            return;
        }
    host_report_status(judge, "cuda", test->call, test->status);
}

static void report_gaps(struct judge *judge)
{
    const struct verification *verification = judge->evidence->verification;
    if (verification->no_gpu)
        unchecked_add(judge->conclusions, "the numbers", "%s", verification->no_gpu);
    VEC_EACH_POINTER(test, verification->tests)
        if (test->end == TEST_BUSY)
            unchecked_add(judge->conclusions,
                          test->gpu == ALL_GPUS ? "the GPUs together"
                                                : str_format("GPU %d", test->gpu),
                          "it is busy or full: %s", test->problem);
        else if (test->end == TEST_SKIPPED)
            unchecked_add(judge->conclusions,
                          str_format("%s, %s", gpu_test_layer_title(test), test->name), "%s",
                          test->problem);
    str_list settings = environment_applied(&judge->evidence->environment).inherited;
    VEC_EACH_POINTER(setting, settings) {
        const struct row *row = table_match("verify-settings", "pattern", variable_name(setting));
        if (row_text(row, "effect") && verification->tests.count)
            unchecked_add(judge->conclusions, str_format("the effect of %s", setting), "%s%s",
                          row_text(row, "effect"),
                          row_is(row, "use", "withheld") ? "; the tests ran without it" : "");
    }
}

void rules_verification(struct judge *judge)
{
    const struct verification *verification = judge->evidence->verification;
    fault_list faults = {0};
    for (int wants_own = 1; wants_own >= 0; wants_own--)
        VEC_EACH_POINTER(test, verification->tests) {
            if (!gpu_test_is_bad(test) || gpu_test_is_own(test) != wants_own)
                continue;
            if (test->status && str_equal(test->call, "cuInit"))
                report_failed_start(judge, test);
            else
                add_test(&faults, judge->evidence, test);
        }
    VEC_EACH_POINTER(fault, faults) {
        place_fault(judge, fault);
        for (size_t i = 0; i < COUNT_OF(aspects); i++)
            report_aspect(judge, fault, &aspects[i]);
    }
    report_gaps(judge);
}
