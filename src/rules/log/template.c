#include "rules/log/template.h"

#include <string.h>

#include "base/demangle.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/gpus.h"
#include "facts/libraries.h"
#include "facts/releases.h"

static const char *as_module(const char *path)
{
    return pattern_capture("^[^.]+", path_name(path));
}

static const char *as_cuda(const char *number)
{
    return version_from_cuda_number(str_number(number));
}

static const char *as_tenths(const char *number)
{
    return str_format("%d.%d", str_number(number) / 10, str_number(number) % 10);
}

static const char *as_major(const char *version)
{
    return version_cut(version, 1);
}

static const char *as_sm_number(const char *arch)
{
    return gpu_parse(arch) ? str_format("%d", gpu_parse(arch)) : NULL;
}

static const char *as_sm(const char *arch)
{
    return gpu_parse(arch) ? str_format("sm_%d", gpu_parse(arch)) : NULL;
}

static const char *as_toolkits(const char *arch)
{
    return gpu_toolkits(gpu_parse(arch));
}

static const char *as_flag(const char *soname)
{
    return str_format("-l%s",
                      library_stem(soname) + (str_starts(soname, "lib") ? strlen("lib") : 0));
}

/* Without the hash that nvcc adds for each file. */
static const char *as_family(const char *symbol)
{
    return pattern_capture("^_*[A-Za-z]+", symbol);
}

static const char *as_gcc_releases(const char *limit)
{
    const char *first = NULL;
    const char *last = NULL;
    TABLE_EACH(row, "toolkits")
        if (row_number(row, "max_gcc_major") == str_number(limit)) {
            last = version_cut(row_text(row, "release"), 2);
            first = str_or(first, last);
        }
    return !first || str_equal(first, last) ? first : str_format("%s to %s", first, last);
}

static const struct {
    const char *name;
    const char *(*apply)(const char *value);
} filters[] = {
    {"name", path_name},
    {"module", as_module},
    {"demangle", demangle},
    {"cuda", as_cuda},
    {"tenths", as_tenths},
    {"major", as_major},
    {"sm", as_sm},
    {"sm_number", as_sm_number},
    {"toolkits", as_toolkits},
    {"flag", as_flag},
    {"family", as_family},
    {"gcc_releases", as_gcc_releases},
    {"max_cuda", driver_max_cuda},
    {"full_driver", release_full_driver},
    {"ptx_release", release_of_ptx},
};

static const char *look_up(const char *placeholder, value_list values, bool is_command)
{
    enum { LONGEST_VALUE = 200 };
    str_list parts = str_split(placeholder, "|");
    const char *value = values_get(values, parts.items[0]);
    const char *filter = parts.count > 1 ? parts.items[1] : NULL;
    if (str_equal(filter, "present"))
        return value ? "" : NULL;
    if (str_equal(filter, "absent"))
        return value && *value ? NULL : "";
    for (size_t i = 0; value && *value && i < COUNT_OF(filters); i++)
        if (str_equal(filter, filters[i].name))
            value = filters[i].apply(value);
    if (!value || !*value)
        return NULL;
    if (is_command) /* a leading dash would make an option of it */
        return escape_shell(escape_text(value[0] == '-' ? str_format("./%s", value) : value));
    return strlen(value) > LONGEST_VALUE ? str_format("%.*s...", LONGEST_VALUE, value) : value;
}

static const char *fill(const char *text, value_list values, bool is_command)
{
    enum { DEEPEST = 4 };
    struct {
        size_t start;
        bool failed;
    } parts[DEEPEST] = {{0}};
    size_t depth = 0;
    str_builder out = {0};
    for (const char *at = text; at && *at; at++) {
        const char *placeholder = *at == '{' ? pattern_capture("^\\{([a-z_|]+)\\}", at) : NULL;
        if (placeholder) {
            const char *value = look_up(placeholder, values, is_command);
            parts[depth].failed |= !value;
            str_append_format(&out, "%s", str_or(value, ""));
            at += strlen(placeholder) + 1;
        } else if (str_starts(at, "<<") && depth + 1 < DEEPEST) {
            parts[++depth].start = out.count;
            parts[depth].failed = false;
            at++;
        } else if (str_starts(at, ">>") && depth) {
            out.count = parts[depth].failed ? parts[depth].start : out.count;
            depth--;
            at++;
        } else {
            VEC_PUSH(out, *at);
        }
    }
    return !text || parts[0].failed ? NULL : str_finish(&out);
}

const char *template_fill(const char *text, value_list values)
{
    return fill(text, values, false);
}

const char *template_fill_command(const char *text, value_list values)
{
    return fill(text, values, true);
}
