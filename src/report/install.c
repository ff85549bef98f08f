#include "report/install.h"

#include <string.h>

#include "base/escape.h"
#include "base/pattern.h"
#include "facts/table.h"

static const struct row *installer_of(const struct action *action,
                                      const struct python_environment *python)
{
    const struct row *row = NULL;
    if (python && str_equal(action->manager, "pip"))
        row = table_find("installers", "replaces_pip_in", python->kind);
    return row ? row : table_find("installers", "manager", action->manager);
}

const char *install_manager(const struct action *action, const struct python_environment *python)
{
    return row_text(installer_of(action, python), "manager");
}

/* NULL without the value, and where the manager has no such field. */
static const char *fill(const struct row *installer, const char *field, const char *value)
{
    const char *form = row_text(installer, field);
    return form && value ? str_replace(form, "{}", value) : NULL;
}

static const char *write_spec(const struct row *installer, const struct package_spec *spec)
{
    if (row_text(installer, "declare")) {
        const char *coordinates = str_format("%s:%s", spec->name, str_or(spec->exact, ""));
        return spec->classifier ? str_format("%s:%s", coordinates, spec->classifier) : coordinates;
    }
    str_list versions = {0};
    str_list_add_once(&versions, fill(installer, "exact", spec->exact));
    str_list_add_once(&versions, fill(installer, "at_least", spec->at_least));
    str_list_add_once(&versions, fill(installer, "at_most", spec->at_most));
    str_list_add_once(&versions, fill(installer, "series", spec->series));
    return str_format("%s%s", spec->name,
                      str_join(versions, str_or(row_text(installer, "separator"), "")));
}

str_list install_packages(const struct action *action, const struct python_environment *python)
{
    str_list packages = {0};
    VEC_EACH(spec, action->packages)
        VEC_PUSH(packages, write_spec(installer_of(action, python), spec));
    return packages;
}

static const char *quote(const char *word)
{
    return word ? escape_shell(word) : NULL;
}

static const char *write_packages(const struct action *action,
                                  const struct python_environment *python)
{
    str_list packages = install_packages(action, python);
    VEC_EACH(package, packages)
        *package = escape_shell(*package);
    return str_join(packages, " ");
}

static const char *write_options(const struct row *installer, unsigned options)
{
    str_list words = {0};
    str_list names = install_options_names(options);
    VEC_EACH_POINTER(name, names)
        str_list_add_once(&words, row_text(installer, name));
    return str_join(words, " ");
}

static const char *write_pip(const struct python_environment *python)
{
    if (!python || !python->interpreter)
        return "pip";
    return str_format("%s -m pip", escape_shell(python->interpreter));
}

/* The action's own conda environment, else the one that was checked. */
static const char *prefix_of(const struct action *action, const struct python_environment *python)
{
    if (!action->prefix && python && str_equal(python->kind, action->manager))
        return python->prefix;
    return action->prefix;
}

const char *install_command(const struct action *action, struct install_style style)
{
    const struct row *installer = installer_of(action, style.python);
    const struct setting slots[] = {
        {"{pip}", write_pip(style.python)},
        {"{python}", style.python ? quote(style.python->prefix) : NULL},
        {"{yes}", style.is_unattended ? row_text(installer, "yes") : NULL},
        {"{prefix}", fill(installer, "prefix", quote(prefix_of(action, style.python)))},
        {"{options}", write_options(installer, action->options)},
        {"{repository}", fill(installer, "repository_option", quote(action->repository))},
        {"{packages}", write_packages(action, style.python)},
    };
    str_list words = {0};
    if (style.has_no_lists && action->kind == ACTION_INSTALL && row_text(installer, "refresh"))
        VEC_PUSH(words, str_format("%s &&", row_text(installer, "refresh")));
    if (!style.is_root && row_text(installer, "needs_root"))
        VEC_PUSH(words, "sudo");
    str_list form = str_words(row_text(installer, action_kind_name(action->kind)), " ");
    VEC_EACH_POINTER(part, form) {
        const char *word = part;
        for (size_t i = 0; i < COUNT_OF(slots); i++)
            if (str_equal(part, slots[i].name))
                word = slots[i].value;
        if (word && *word)
            VEC_PUSH(words, word);
    }
    return str_join(words, " ");
}

/* Coordinates come from untrusted jars, and go into XML or a string that Gradle evaluates. */
static const char *safe_coordinate(const char *coordinate)
{
    return pattern_matches("^[\\w.+-]+\\z", coordinate) ? coordinate : "FILL-IN";
}

static const char *declare(const struct row *installer, const struct package_spec *spec,
                           unsigned options)
{
    size_t group_length = strcspn(spec->name, ":");
    const char *artifact = spec->name + group_length + (spec->name[group_length] == ':');
    const char *version = safe_coordinate(spec->exact);
    const char *classifier = "";
    if (spec->classifier)
        classifier = fill(installer, "classifier", safe_coordinate(spec->classifier));
    else /* Gradle's short form cannot have both */
        version = str_format("%s%s", version, write_options(installer, options));
    const char *text = row_text(installer, "declare");
    text = str_replace(text, "{group}", safe_coordinate(str_slice(spec->name, group_length)));
    text = str_replace(text, "{artifact}", safe_coordinate(artifact));
    text = str_replace(text, "{version}", version);
    return str_replace(text, "{classifier}", classifier);
}

const char *install_declaration(const struct action *action)
{
    str_list lines = {0};
    VEC_EACH(spec, action->packages)
        VEC_PUSH(lines, declare(installer_of(action, NULL), spec, action->options));
    return str_join(lines, " ");
}
