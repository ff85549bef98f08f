"""Programs that wait inside a stand-in driver, and the site that cuwhy finds for them."""

import contextlib
import json
import subprocess
from pathlib import Path

from .ask import ask
from .runs import compile_c

# Every function tells which thread called it, and waits for a line.
DRIVER = """
#include <stdio.h>
#include <unistd.h>
#define WAITS(name) int name(void) { \\
    char c; dprintf(1, "%d\\n", gettid()); if (read(0, &c, 1) != 1) _exit(0); return 0; }
WAITS(cuLaunchKernel) WAITS(cuInit) WAITS(cuDriverGetVersion)
WAITS(cuGetProcAddress) WAITS(cuGetProcAddress_v2)
"""


def driver(folder):
    return compile_c(folder / "libcuda.so.1", DRIVER)


@contextlib.contextmanager
def waiting(*command, **options):
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def next_site(process):
    """Of the call that the process has come to. The call then returns."""
    thread = process.stdout.readline().strip()
    first, again = ask("site", [(str(process.pid), thread)] * 2)
    process.stdin.write("\n")
    process.stdin.flush()
    site = json.loads(first)
    assert place(site) == place(json.loads(again))
    return site


def place(site):
    return site.get("file"), site.get("line"), site.get("function")


def marked(source, mark):
    """The file and the number of its line that ends with this mark."""
    lines = Path(source).read_text().splitlines()
    (number,) = (at for at, line in enumerate(lines, 1) if line.endswith(f" at {mark}"))
    return str(source), number
