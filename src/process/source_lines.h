/* Source lines of native code, from its DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "process/frame.h"

/* `outer` with its file and line, after the frames that are inlined into it at `address`. */
frame_list source_lines_at(Dwarf *dwarf, Dwarf_Addr address, struct frame outer);
