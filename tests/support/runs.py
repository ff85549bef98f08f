"""Runs a command under `cuwhy run`."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from . import cuwhy

SUPPORT = Path(__file__).parent
QUIET = ["-o", "/dev/null", "--"]
ENV = {"PATH": "/usr/bin:/bin", "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def compile_c(output, source, *flags):
    """`source` is a file in this folder, or C text."""
    output.parent.mkdir(parents=True, exist_ok=True)
    text = (SUPPORT / source).read_text() if source.endswith(".c") else source
    shared = ["-shared", "-fPIC", f"-Wl,-soname,{output.name}"] if ".so" in output.name else []
    command = [
        "cc",
        "-D_GNU_SOURCE",
        "-O1",
        f"-I{SUPPORT}",
        "-xc",
        "-",
        "-xnone",
        "-o",
        output,
        *shared,
        *flags,
    ]
    subprocess.run(command, input=text, text=True, check=True)
    return output


def start(*arguments, env=None, **options):
    return subprocess.Popen([cuwhy.BINARY, "run", *arguments], env=ENV | (env or {}), **options)


def traced(*command, env=None, flags=(), prefix=(), **options):
    """The report, with the command's own `status`, `stdout` and `stderr`. It is also saved, and a
    check of what was saved must find the same."""
    with tempfile.TemporaryDirectory() as folder:
        report, saved = Path(folder, "report"), Path(folder, "saved.json")
        os.chmod(folder, 0o777)
        own = ["run", "--format=json", "-o", report, "--snapshot", saved, *flags, "--"]
        done = subprocess.run(
            [*prefix, cuwhy.BINARY, *own, *command],
            env=ENV | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            errors="surrogateescape",
            timeout=cuwhy.HANG_SECONDS,
            check=False,
            **options,
        )
        assert report.exists(), done.stderr
        result = cuwhy.Report(json.loads(report.read_text()))
        ignored = [flag for flag in flags if str(flag).startswith("--ignore=")]
        assert cuwhy.report(saved, *ignored).labels == result.labels
        assert cuwhy.run("tree", "-v", saved).stderr == cuwhy.run("-v", saved).stderr == ""
        if "CUWHY_KEEP_RUNS" in os.environ:
            name = re.sub(r"\W+", "-", os.environ["PYTEST_CURRENT_TEST"].split("::")[1].split()[0])
            shutil.copy(saved, Path(os.environ["CUWHY_KEEP_RUNS"], f"{name.strip('-')}.json"))
    assert all(finding["fixes"] and finding["symptom"] for finding in result["findings"])
    result.status, result.stdout, result.stderr = done.returncode, done.stdout, done.stderr
    return result


def wait_until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


COUNTS_SIGNALS = r"""
    #include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    static volatile int count;
    static void note(int number) { count++; }
    int main(void) {
        signal(SIGUSR1, note), signal(SIGTERM, note), signal(SIGINT, note);
        /* Inside puts, main would be too deep for the report to show. */
        if (write(1, "ready\n", 6) != 6) return 1;
        while (!count) usleep(1000);
        for (int i = 0; i < 500; i++) usleep(1000);
        return 10 + count;
    }"""
