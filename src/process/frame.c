#include "process/frame.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "base/path.h"
#include "base/pattern.h"
#include "facts/table.h"

enum owner frame_owner(const struct frame *frame)
{
    static const char *const words[] = {"user",        "other",     "stub", "cuda",
                                        "interpreter", "evaluator", "cuwhy"};
    TABLE_EACH(row, "frame-owners") {
        if (!row_admits(row, "object", frame->object) || !row_admits(row, "file", frame->file) ||
            !row_admits(row, "function", frame->function))
            continue;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (row_is(row, "owner", words[i]))
                return (enum owner)i;
    }
    return frame->object || frame->file ? OWNER_USER : OWNER_OTHER;
}

const char *frame_text(const struct frame *frame)
{
    const char *function = str_or(frame->function, "?");
    if (!frame->file && !frame->object)
        return function;
    if (!frame->file)
        return str_format("%.120s (%s)", function, path_name(frame->object));
    const char *in_package = NULL;
    if (frame->is_python)
        in_package = pattern_capture(".*/(?:site|dist)-packages/(.+)", frame->file);
    return str_format("%.120s (%s:%u)", function, str_or(in_package, path_name(frame->file)),
                      frame->line);
}

/* mpi4py.MPI.Comm.recv for __pyx_pw_6mpi4py_3MPI_4Comm_259recv. Each scope follows its length, and
 * the function a counter. */
static const char *cython_name(const char *at)
{
    str_list names = {0};
    for (;;) {
        char *name;
        size_t length = strtoul(at, &name, 10);
        if (length >= strlen(name) || name[length] != '_' ||
            !isdigit((unsigned char)name[length + 1])) {
            VEC_PUSH(names, name);
            return str_join(names, ".");
        }
        VEC_PUSH(names, str_slice(name, length));
        at = name + length + 1;
    }
}

const char *frame_function(const char *symbol)
{
    /* Without the symbol's version, and the compiler's marks such as .cold. */
    const char *plain = str_or(pattern_capture("^[^@.]+", symbol), symbol);
    if (str_starts(plain, "__pyx_pw_"))
        return cython_name(plain + strlen("__pyx_pw_"));
    const char *whole = str_replace(demangle(plain), "(anonymous namespace)::", "");
    if (str_starts(whole, "_Z"))
        return str_or(demangle_leading_names(whole), whole);
    str_builder name = {0};
    unsigned depth = 0;
    for (const char *at = whole; *at && (depth || (*at != '(' && !str_starts(at, "::{"))); at++) {
        if (!depth && str_starts(at, "operator") && !isalnum((unsigned char)at[8]) &&
            at[8] != '_') {
            str_append(&name, at, strlen("operator"));
            break;
        }
        if (*at == '<')
            depth++;
        else if (*at == '>' && depth)
            depth--;
        else if (*at == ' ' && !depth) /* that was the type of the result */
            name.count = 0;
        else if (!depth)
            str_append(&name, at, 1);
    }
    return name.count ? str_finish(&name) : whole;
}
