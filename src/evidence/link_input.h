/* An object file or a static archive: what a link must still supply. */
#pragma once

#include "base/str.h"

struct link_input {
    const char *path;
    bool is_archive;
    size_t member_count;
    bool is_cut;
    str_list undefined;           /* only the symbols of libraries that the tables know */
    str_list relocatable_members; /* those whose GPU code awaits a device link */
};
