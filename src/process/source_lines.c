#include "process/source_lines.h"

#include <dwarf.h>

#include "base/path.h"

enum { DEEPEST = 200 };

typedef VEC(Dwarf_Die) die_list;

static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    /* clang writes no index of addresses. */
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* Adds the inlined calls that hold the address, innermost first. A lambda's code is described
 * inside a function that does not hold it, so every entry is searched. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static bool find_inlined(Dwarf_Die *parent, Dwarf_Addr address, unsigned depth, die_list *calls)
{
    Dwarf_Die child;
    if (depth > DEEPEST || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_call = tag == DW_TAG_inlined_subroutine;
        bool holds = (is_call || tag == DW_TAG_subprogram) && dwarf_haspc(&child, address) > 0;
        if (is_call && !holds)
            continue;
        if (!find_inlined(&child, address, depth + 1, calls) && !holds)
            continue;
        if (is_call)
            VEC_PUSH(*calls, child);
        return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void set_line(struct frame *frame, Dwarf_Die *unit, const char *file, Dwarf_Word line)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    frame->line = file ? (unsigned)line : 0;
    frame->file = NULL;
    if (frame->line)
        frame->file = str_copy(folder ? path_join(folder, file) : file);
    if (str_starts(frame->file, "/"))
        frame->file = path_tidy(frame->file);
}

frame_list source_lines_at(Dwarf *dwarf, Dwarf_Addr address, struct frame outer)
{
    frame_list frames = {0};
    die_list calls = {0};
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    Dwarf_Line *line = NULL;
    int number = 0;
    if (dwarf && find_unit(dwarf, address, &unit))
        line = dwarf_getsrc_die(&unit, address);
    if (line && dwarf_lineno(line, &number) == 0 && dwarf_getsrcfiles(&unit, &files, NULL) == 0) {
        set_line(&outer, &unit, dwarf_linesrc(line, NULL, NULL), (Dwarf_Word)number);
        find_inlined(&unit, address, 0, &calls);
    }
    VEC_EACH(call, calls) {
        struct frame inlined = outer;
        const char *name = str_or(text_of(call, DW_AT_linkage_name), text_of(call, DW_AT_name));
        inlined.function = name ? frame_function(name) : NULL;
        VEC_PUSH(frames, inlined);
        set_line(&outer, &unit, dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL),
                 number_of(call, DW_AT_call_line));
    }
    VEC_PUSH(frames, outer);
    return frames;
}
