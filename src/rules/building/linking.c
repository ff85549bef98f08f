/* What an object file or a static archive asks of the link. */
#include "base/demangle.h"
#include "base/escape.h"
#include "base/path.h"
#include "facts/libraries.h"
#include "rules/families.h"

static const char device_link[] = "-dlink";

static str_list symbols_for(const struct link_input *input, const char *flags)
{
    str_list symbols = {0};
    VEC_EACH_POINTER(symbol, input->undefined)
        if (str_equal(symbol_link_flags(symbol), flags))
            VEC_PUSH(symbols, symbols.count < 3 ? demangle(symbol) : symbol);
    return symbols;
}

static str_list flags_in_order(const struct link_input *input)
{
    str_list wanted = {0};
    str_list ordered = {0};
    VEC_EACH_POINTER(symbol, input->undefined)
        str_list_add_once(&wanted, symbol_link_flags(symbol));
    VEC_EACH_POINTER(flags, wanted)
        if (!table_find("link-order", "flag", flags) && !str_equal(flags, device_link))
            VEC_PUSH(ordered, flags);
    TABLE_EACH(row, "link-order")
        if (str_list_has(wanted, row_text(row, "flag")))
            VEC_PUSH(ordered, row_text(row, "flag"));
    return ordered;
}

static void report_flags(struct judge *judge, const struct link_input *input)
{
    str_list flags = flags_in_order(input);
    bool uses_cuda = false;
    VEC_EACH_POINTER(flag, flags)
        uses_cuda |= table_find("libraries", "link_flag", flag) != NULL;
    if (!uses_cuda)
        return;
    const char *line = str_join(flags, " ");
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_NOTE, "link-missing-library", STAGE_LINK, NULL,
                        "%s must be linked with %s%s", path_name(input->path), line,
                        flags.count > 1 ? ", in this order" : "");
    VEC_EACH_POINTER(flag, flags)
        finding_add_evidence(finding, "%s for %s", flag,
                             str_join_some(symbols_for(input, flag), 3));
    finding->symptom =
        "without them, or with them before it, the link stops with \"undefined reference\"";
    bool needs_stubs = str_list_has(flags, "-lcuda") || str_list_has(flags, "-lnvidia-ml");
    struct action action = action_flags(str_list_of("-L\"$CUDA_HOME/lib64\""));
    const char *remark = "";
    if (needs_stubs) {
        VEC_PUSH(action.flags, "-L\"$CUDA_HOME/lib64/stubs\"");
        remark = "; the stubs stand in for the driver's library where it is absent, and must stay "
                 "off the run-time path";
    }
    str_list words = str_words(line, " ");
    VEC_EACH_POINTER(word, words)
        VEC_PUSH(action.flags, word);
    action.path = input->path;
    finding_add_action(finding, action, "end the link line like this%s", remark);
}

static const char *gencode_flags(const struct gpu_code *code)
{
    str_list flags = {0};
    VEC_EACH(group, code->groups)
        VEC_EACH(target, group->targets)
            if (group->relocatable && target->kind == CODE_CUBIN) {
                const char *name = code_target_name(target);
                str_list_add_once(&flags, str_format(" -gencode arch=compute_%s,code=%s",
                                                     name + sizeof "sm", name));
            }
    return str_join(flags, "");
}

static void report_device_link(struct judge *judge, const struct link_input *input)
{
    const char *symbol = NULL; /* this one only: a device link's output still imports the others */
    VEC_EACH_POINTER(name, input->undefined)
        if (!symbol && str_starts(name, "__cudaRegisterLinkedBinary"))
            symbol = name;
    if (!symbol)
        return;
    struct finding *finding = conclusions_add(
        judge->conclusions, SEVERITY_NOTE, "link-device-code", STAGE_LINK, NULL,
        "%s holds relocatable GPU code, so it needs a device link", path_name(input->path));
    if (input->relocatable_members.count)
        finding_add_evidence(finding, "compiled with -dc or -rdc=true: %s",
                             str_join_some(input->relocatable_members, 4));
    finding_add_evidence(finding, "nothing in it defines %s", symbol);
    finding->symptom =
        "a host linker alone stops with \"undefined reference to __cudaRegisterLinkedBinary\"";
    const struct object *file = judge->evidence->processes.items[0]->objects.items[0];
    const char *command = str_format("nvcc%s -dlink %s -o device_link.o",
                                     gencode_flags(&file->code), escape_shell(input->path));
    finding_add_action(
        finding, action_run(RUN_CHANGES, command),
        "link with nvcc, or make this object, naming every other file with such code, and link it "
        "too, with -lcudadevrt");
}

static void report_cut(struct judge *judge, const struct link_input *input)
{
    struct finding *finding =
        conclusions_add(judge->conclusions, SEVERITY_ERROR, "library-corrupt", STAGE_LINK, NULL,
                        "%s is truncated or damaged", path_name(input->path));
    finding_add_evidence(finding, "a member of %s does not end where its header says", input->path);
    finding->symptom = "the link stops with \"file too short\" or \"malformed archive\"";
    finding_add_advice(finding, NULL,
                       "build or copy it again, and check that the disk or quota is not full");
}

void rules_linking(struct judge *judge)
{
    if (!judge->evidence->link_input)
        return;
    if (judge->evidence->link_input->is_cut)
        report_cut(judge, judge->evidence->link_input);
    report_flags(judge, judge->evidence->link_input);
    report_device_link(judge, judge->evidence->link_input);
}
