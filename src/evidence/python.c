#include "evidence/python.h"

#include "base/escape.h"
#include "base/path.h"

const struct framework *python_framework(const struct python_environment *python, const char *name)
{
    VEC_EACH(framework, python->frameworks)
        if (str_equal(framework->name, name))
            return framework;
    return NULL;
}

const char *python_relative(const struct python_environment *python, const char *path)
{
    const char *shortest = NULL;
    VEC_EACH_POINTER(site, python->sites) {
        const char *rest = path_below(path, site);
        if (rest && (!shortest || rest > shortest))
            shortest = rest;
    }
    return shortest;
}

const char *python_pip(const struct python_environment *python, const char *verb)
{
    if (str_equal(python->kind, "uv"))
        return str_format("uv pip %s --python %s", verb, escape_shell(python->prefix));
    const char *confirmed = str_equal(verb, "uninstall") ? "uninstall -y" : verb;
    return python->interpreter
               ? str_format("%s -m pip %s", escape_shell(python->interpreter), confirmed)
               : str_format("pip %s", confirmed);
}

bool python_is_intruder(const struct python_environment *python, const struct object *object)
{
    return object && object->via == VIA_LIBRARY_PATH && !python_relative(python, object->path);
}
