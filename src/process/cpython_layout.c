#include "process/cpython_layout.h"

#include "base/path.h"
#include "base/pattern.h"
#include "facts/table.h"
#include "process/peek.h"

static uint64_t *member_of(struct layout *layout, const char *wanted)
{
#define RETURN_IF_WANTED(name)                                                                     \
    if (str_equal(wanted, #name))                                                                  \
        return &layout->name;
    LAYOUT_FACTS(RETURN_IF_WANTED)
    return NULL;
}

/* From 3.13 on, _PyRuntime starts with a list of offsets. That follows patch releases and options
 * of the build, but its own order changes with each minor release. */
static void fill(struct layout *layout, const char *build)
{
    char cookie[8];
    bool has_list =
        bytes_starts(peek_bytes(layout->pid, layout->runtime, cookie, sizeof cookie), "xdebugpy");
    TABLE_EACH(row, "python-layouts") {
        uint64_t *member = NULL;
        if (row_is(row, "build", build))
            member = member_of(layout, row_text(row, "name"));
        if (!member)
            continue;
        uint64_t listed_at = (uint64_t)row_number(row, "listed_at");
        *member = (uint64_t)row_number(row, "value");
        if (has_list && listed_at)
            *member = peek_number(layout->pid, layout->runtime + listed_at, 8);
    }
}

static unsigned minor_of(struct native *native, pid_t pid, const char *object)
{
    uint64_t version = native_symbol(native, object, "Py_Version");
    if (version)
        return peek_number(pid, version, 4) >> 16 & 0xff;
    TABLE_EACH(row, "python-marks")
        if (native_symbol(native, object, row_text(row, "symbol")))
            return (unsigned)row_number(row, "minor");
    return 0;
}

bool cpython_layout_find(struct native *native, pid_t pid, const char *object,
                         struct layout *layout, struct error *error)
{
    *layout = (struct layout){pid, .runtime = native_symbol(native, object, "_PyRuntime"),
                              .code_type = native_symbol(native, object, "PyCode_Type")};
    if (!layout->runtime && pattern_matches("^(lib)?pypy", path_name(object)))
        return error_set(error, "it is PyPy, and only CPython can be read");
    if (!layout->code_type)
        return false;
    layout->minor = minor_of(native, pid, object);
    if (!layout->minor)
        return error_set(error, "%s is older than 3.9", path_name(object));
    if (!layout->runtime)
        return error_set(error, "%s does not export _PyRuntime", path_name(object));
    const char *build = str_format("3.%u", layout->minor);
    layout->is_guess = !table_find("python-layouts", "build", build);
    if (layout->is_guess)
        TABLE_EACH(row, "python-layouts")
            if (!str_ends(row_text(row, "build"), "t"))
                build = row_text(row, "build");
    fill(layout, build);
    if (layout->free_threaded)
        fill(layout, str_format("%st", build));
    return true;
}
