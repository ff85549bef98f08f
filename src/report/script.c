#include "report/script.h"

#include "base/escape.h"
#include "report/command.h"

action_list script_proven_settings(const struct diagnosis *diagnosis)
{
    VEC_EACH_POINTER(finding, diagnosis->conclusions.findings)
        if (finding_proven_fix(finding))
            return finding_proven_fix(finding)->actions;
    return (action_list){0};
}

void script_write_settings(FILE *out, const struct diagnosis *diagnosis, enum shell shell)
{
    action_list settings = script_proven_settings(diagnosis);
    /* The semicolon keeps the commands apart where a shell joins the lines. */
    VEC_EACH(setting, settings) {
        bool is_last = shell == SHELL_POSIX && setting == VEC_LAST(settings);
        fprintf(out, "%s%s\n", shell_setting(shell, setting), is_last ? "" : ";");
    }
}

struct script {
    FILE *out;
    struct command_style style;
    str_list done;      /* the keys of the fixes so far */
    str_list variables; /* those that they set */
};

/* A line break in a name must not end the comment, nor a final backslash continue it. */
static void write_comment(const struct script *script, const char *label, const char *text)
{
    fprintf(script->out, "# %s: %s%s\n", label, escape_text(text), str_ends(text, "\\") ? "." : "");
}

/* Each fix gives a whole new value, so a second one would undo the first. */
static const char *variable_set_before(const struct script *script, const struct fix *fix)
{
    VEC_EACH(action, fix->actions)
        if ((action->kind == ACTION_SET || action->kind == ACTION_UNSET) &&
            str_list_has(script->variables, action->name))
            return action->name;
    return NULL;
}

static bool can_script(const struct script *script, const struct fix *fix)
{
    return fix->role != FIX_WORKAROUND && command_can_run(fix->actions) &&
           shell_can_take(script->style.shell, fix->actions);
}

static void write_by_hand(const struct script *script, const struct finding *finding)
{
    VEC_EACH(fix, finding->fixes) {
        const char *command = command_write(fix->actions, &script->style);
        write_comment(script, fix == finding->fixes.items ? "by hand" : "also", fix->text);
        if (command)
            write_comment(script, "  with", command);
    }
}

static void write_step(struct script *script, const struct finding *finding)
{
    const struct fix *fix = finding->fixes.items;
    const char *key = actions_key(fix->actions);
    const char *variable = variable_set_before(script, fix);
    if (!can_script(script, fix)) {
        write_by_hand(script, finding);
    } else if (str_list_has(script->done, key)) {
        write_comment(script, "fix", "the same as above");
    } else if (variable) {
        write_comment(
            script, "later",
            str_format("this fix changes %s too, so run `cuwhy fix` again after this script",
                       variable));
    } else {
        write_comment(script, fix->proven ? "fix (proven)" : "fix", fix->text);
        fprintf(script->out, "%s\n", command_write(fix->actions, &script->style));
        VEC_PUSH(script->done, key);
        setting_list settings = actions_settings(fix->actions);
        VEC_EACH(setting, settings)
            VEC_PUSH(script->variables, setting->name);
    }
}

void script_write(FILE *out, const struct diagnosis *diagnosis, enum shell shell)
{
    struct script script = {out, command_style_of(&diagnosis->evidence, shell)};
    script.style.is_unattended = true;
    VEC_EACH_POINTER(finding, diagnosis->conclusions.findings) {
        if (finding->severity <= SEVERITY_NOTE)
            continue;
        write_comment(&script, str_format("%s[%s]", severity_name(finding->severity), finding->id),
                      finding->title);
        if (finding->fixes.count)
            write_step(&script, finding);
    }
}
