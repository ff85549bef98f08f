"""Core dumps laid out as those of driver 580 on an H100, with a program of this machine's as their code."""

import re
import struct
import subprocess

from . import runs

CODE, MULTIPROCESSORS, GRIDS, WARPS, LANES = 7, 11, 12, 14, 15
SOURCE = """void wild(volatile int *p)
{
    __asm__ volatile(".fill 32, 1, 0");
    __asm__ volatile("culprit: .fill 32, 1, 0");
    __asm__ volatile(".fill 32, 1, 0");
}
int main(void) { return 0; }
"""
LINE = 4


def _elf(sections):
    """Each section is (kind, content, size of an entry, parent's section, parent's entry)."""
    body, headers = b"", bytes(64)
    for kind, content, entry_size, link, info in sections:
        place = (64 + len(body), len(content), link, info, 1, entry_size)
        headers += struct.pack("<IIQQQQIIQQ", 0, 0x80000000 + kind, 0, 0, *place)
        body += content + bytes(-len(content) % 8)
    fields = (4, 190, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 1, 0)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + headers


def write(folder, stop):
    """`stop` is "load", "assertion", "trap", or "store" for a kernel that had ended by then."""
    code = runs.compile_c(folder / "code", SOURCE, "-g", "-no-pie")
    symbols = subprocess.check_output(["nm", code], text=True)
    entry, at = (
        int(re.search(rf"(\w+) \w {name}\n", symbols)[1], 16) for name in ("wild", "culprit")
    )
    exception = {"load": 14, "store": 14, "assertion": 12, "trap": 0}[stop]
    is_exact = exception == 14
    multiprocessor = struct.pack("<IIIIQ24x", 0, 0, exception, is_exact, at * is_exact)
    sections = [(CODE, code.read_bytes(), 0, 0, 0), (MULTIPROCESSORS, multiprocessor, 48, 0, 0)]
    if stop != "store":
        idle = struct.pack("<QIIIII36x", 0, 0, 1, 1, 0, 0)
        stopped = struct.pack("<QIIIII36x", at * is_exact, 1, 1, 1, stop == "trap", is_exact)
        sections += [
            (GRIDS, struct.pack("<4Q104x", 1, 0, 0, entry), 136, 0, 0),
            (WARPS, idle + stopped, 64, 0, 0),
            (LANES, struct.pack("<QQ5I20x", at + 56, 0, 0, 0, 0, 0, 0), 56, 4, 0),
            (
                LANES,
                struct.pack("<QQ5I20x", at + 16 + 32 * is_exact, 0, 0, 0, 0, 0, exception),
                56,
                4,
                1,
            ),
        ]
    (folder / "dump").write_bytes(_elf(sections))
    return folder / "dump"
