"""Writes the table python-layouts: where CPython keeps its frames, by compiling its headers."""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import environments
from tables import DATA, write_rows

COLUMNS = ["build", "name", "value", "listed_at", "source"]


class Fact(NamedTuple):
    name: str
    value: str  # in C; TYPE.MEMBER stands for the member's offset
    listed: str = ""  # the member of _Py_DebugOffsets that has it
    first: int = 9  # the minor versions that it is for
    last: int = 99
    only_free_threaded: bool = False


FRAME = "_PyInterpreterFrame"
FACTS = [
    Fact("runtime_first", "_PyRuntimeState.interpreters.head", "runtime_state.interpreters_head"),
    Fact("interpreter_next", "PyInterpreterState.next", "interpreter_state.next"),
    Fact("interpreter_threads", "PyInterpreterState.tstate_head", last=10),
    Fact(
        "interpreter_threads",
        "PyInterpreterState.threads.head",
        "interpreter_state.threads_head",
        11,
    ),
    Fact("thread_next", "PyThreadState.next", "thread_state.next"),
    Fact("thread_id", "PyThreadState.thread_id", "thread_state.thread_id"),
    Fact("thread_frame", "PyThreadState.frame", last=10),
    Fact("thread_frame", "PyThreadState.cframe", first=11, last=12),
    Fact("cframe_frame", "_PyCFrame.current_frame", first=11, last=12),
    Fact("thread_frame", "PyThreadState.current_frame", "thread_state.current_frame", 13),
    Fact("frame_previous", "PyFrameObject.f_back", last=10),
    Fact("frame_previous", f"{FRAME}.previous", "interpreter_frame.previous", 11),
    Fact("frame_code", "PyFrameObject.f_code", last=10),
    Fact("frame_code", f"{FRAME}.f_code", first=11, last=12),
    Fact("frame_code", f"{FRAME}.f_executable", "interpreter_frame.executable", 13),
    Fact("frame_position", "PyFrameObject.f_lasti", last=10),
    Fact("frame_position", f"{FRAME}.prev_instr", first=11, last=12),
    Fact("frame_position", f"{FRAME}.instr_ptr", "interpreter_frame.instr_ptr", 13),
    Fact("frame_is_entry", f"{FRAME}.is_entry", first=11, last=11),
    Fact("frame_owner", f"{FRAME}.owner", "interpreter_frame.owner", 12),
    Fact("entry_owner", "FRAME_OWNED_BY_CSTACK", first=12, last=13),
    Fact("entry_owner", "FRAME_OWNED_BY_INTERPRETER", first=14),
    Fact("frame_copy", f"{FRAME}.tlbc_index", "interpreter_frame.tlbc_index", 14, 99, True),
    Fact("code_copies", "PyCodeObject.co_tlbc", "code_object.co_tlbc", 14, 99, True),
    Fact("copies_first", "_PyCodeArray.entries", "", 14, 99, True),
    Fact("code_file", "PyCodeObject.co_filename", "code_object.filename"),
    Fact("code_name", "PyCodeObject.co_name", "code_object.name"),
    Fact("code_first_line", "PyCodeObject.co_firstlineno", "code_object.firstlineno"),
    Fact("code_lines", "PyCodeObject.co_lnotab", last=9),
    Fact("code_lines", "PyCodeObject.co_linetable", "code_object.linetable", 10),
    Fact("code_start", "PyCodeObject.co_code_adaptive", "code_object.co_code_adaptive", 11),
    Fact("object_type", "PyObject.ob_type", "pyobject.ob_type"),
    Fact("bytes_size", "PyVarObject.ob_size", "bytes_object.ob_size"),
    Fact("bytes_data", "PyBytesObject.ob_sval", "bytes_object.ob_sval"),
    Fact("text_length", "PyASCIIObject.length", "unicode_object.length"),
    Fact("text_state", "PyASCIIObject.state", "unicode_object.state"),
    Fact("text_data", "sizeof(PyASCIIObject)", "unicode_object.asciiobject_size"),
    Fact("text_wide_extra", "sizeof(PyCompactUnicodeObject) - sizeof(PyASCIIObject)"),
    Fact("text_kind_bit", "BIT(kind)"),
    Fact("text_compact_bit", "BIT(compact)"),
    Fact("text_ascii_bit", "BIT(ascii)"),
    Fact("version", "0", "version", 13),
    Fact("free_threaded", "0", "free_threaded", 13),
]

START = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#include <internal/pycore_runtime.h>
#include <internal/pycore_interp.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif
#define BIT(member) ({ \\
    PyASCIIObject text = {0}; unsigned state; text.state.member = 1; \\
    memcpy(&state, &text.state, sizeof state); __builtin_ctz(state); })
int main(void) {
"""


def statement(fact: Fact, minor: int) -> str:
    value = re.sub(r"^(\w+)\.(.+)", r"offsetof(\1, \2)", fact.value)
    listed = f"offsetof(_Py_DebugOffsets, {fact.listed})" if fact.listed and minor >= 13 else "0"
    return f'printf("{fact.name} %zu %zu\\n", (size_t)({value}), (size_t){listed});\n'


def rows_of(prefix: Path) -> Iterator[list[str]]:
    """The rows for the Python that is installed in this prefix."""
    (header,) = prefix.glob("include/python3.*/patchlevel.h")
    (version,) = re.findall(r'#define PY_VERSION\s+"(.+)"', header.read_text())
    build = header.parent.name.removeprefix("python")
    minor = int(version.split(".")[1])
    body = "".join(
        statement(fact, minor)
        for fact in FACTS
        if fact.first <= minor <= fact.last and (build.endswith("t") or not fact.only_free_threaded)
    )
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/layout"
        subprocess.run(
            ["cc", "-w", f"-I{header.parent}", "-xc", "-", "-o", program],
            input=f"{START}{body}}}\n",
            text=True,
            check=True,
        )
        printed = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    for name, value, listed in map(str.split, printed.splitlines()):
        yield [build, name, value, listed if listed != "0" else "", f"headers of {version}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prefixes", nargs="*", type=Path, help="by default, cpython-* of environments.toml"
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    args = parser.parse_args()
    prefixes = args.prefixes or [
        environments.folder(name) for name in environments.SPECS if name.startswith("cpython-")
    ]
    rows = [row for prefix in prefixes for row in rows_of(prefix)]
    write_rows("python-layouts", COLUMNS, rows, args.data)


if __name__ == "__main__":
    main()
