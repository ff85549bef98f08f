/* Which CPython a process runs, and where that keeps its threads and frames. */
#pragma once

#include "base/error.h"
#include "process/native.h"

/* tools/update_python_layouts.py says what each is. Those that a release lacks are 0. */
// clang-format off
#define LAYOUT_FACTS(FACT) \
    FACT(runtime_first) FACT(interpreter_next) FACT(interpreter_threads) FACT(thread_next) \
    FACT(thread_id) FACT(thread_frame) FACT(cframe_frame) FACT(frame_previous) FACT(frame_code) \
    FACT(frame_position) FACT(frame_is_entry) FACT(frame_owner) FACT(entry_owner) \
    FACT(frame_copy) FACT(code_copies) FACT(copies_first) FACT(code_file) FACT(code_name) \
    FACT(code_first_line) FACT(code_lines) FACT(code_start) FACT(object_type) FACT(bytes_size) \
    FACT(bytes_data) FACT(text_length) FACT(text_state) FACT(text_data) FACT(text_wide_extra) \
    FACT(text_kind_bit) FACT(text_compact_bit) FACT(text_ascii_bit) FACT(version) \
    FACT(free_threaded)
// clang-format on

struct layout {
    pid_t pid;
    unsigned minor;
    bool is_guess;               /* the release is newer than the table */
    uint64_t runtime, code_type; /* addresses */
#define MEMBER_FOR(name) uint64_t name;
    LAYOUT_FACTS(MEMBER_FOR)
#undef MEMBER_FOR
};

/* For an object that may hold an interpreter. False without an error if it holds none. */
bool cpython_layout_find(struct native *native, pid_t pid, const char *object,
                         struct layout *layout, struct error *error);
