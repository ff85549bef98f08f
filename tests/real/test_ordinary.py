"""Programs that have nothing to do with CUDA behave the same with and without `cuwhy run`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from support import cuwhy, runs
from support.root import require
from support.terminal import Terminal

LIST = tomllib.loads((Path(__file__).parent / "ordinary/programs.toml").read_text())
PROGRAMS = LIST["programs"]


def converse(case, command, **options):
    with Terminal(*command, **options) as terminal:
        for awaited, *replies in case["keys"]:
            terminal.read_until(awaited.encode())
            # less misses a signal that comes between its prompt and its read.
            time.sleep(0.3)
            for reply in replies:
                if isinstance(reply, str):
                    terminal.type(reply.encode())
                else:
                    terminal.resize(*reply)
        return {"status": terminal.finish(), "output": terminal.seen, "modes": terminal.modes()}


def observe(case, folder, prefix):
    """Both runs start from the same files, at the same path."""
    place = folder / "place"
    shutil.rmtree(place, ignore_errors=True)
    shutil.copytree(folder / "prepared", place, symlinks=True)
    env = environment(place) | {"RUN": shlex.join(prefix)}
    command = shlex.split(case["run"])
    if "$RUN" not in str(case):
        command = [*prefix, *command]
    if "keys" in case:
        seen = converse(case, command, env=env, cwd=place)
    else:
        done = subprocess.run(
            command,
            env=env,
            cwd=place,
            input=case.get("input", "").encode(),
            capture_output=True,
            timeout=cuwhy.HANG_SECONDS,
            check=False,
        )
        seen = {"status": done.returncode, "output": done.stdout, "errors": done.stderr}
    assert seen["status"] == case.get("status", 0), seen
    assert case.get("prints", "").encode() in seen["output"] + seen.get("errors", b""), seen
    runs.wait_until(lambda: not list((place / "tmp").glob("cuwhy*")))
    if case.get("varies"):
        seen["output"] = seen["errors"] = None
    return seen


def environment(place):
    return {
        "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": str(place),
        "TMPDIR": str(place / "tmp"),
        "TERM": "xterm",
        "LANG": "C.UTF-8",
        "PS1": "prompt> ",
        "GOCACHE": str(place.with_name("go-cache")),
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_behaves_the_same(tmp_path, name):
    case = PROGRAMS[name]
    require(*case.get("needs", "").split())
    if "/" not in case["run"].split()[0]:
        require(case["run"].split()[0])
    prepared = tmp_path / "prepared"
    (prepared / "tmp").mkdir(parents=True)
    for file, text in LIST["files"].items():
        (prepared / file).write_text(text)
    (prepared / "lines").write_text("".join(f"line {number}\n" for number in range(1, 201)))
    setup = ["sh", "-ec", case.get("setup", "")]
    subprocess.run(setup, cwd=prepared, env=environment(prepared), check=True)
    report = tmp_path / "report.json"
    prefix = [os.fspath(cuwhy.BINARY), "run", "--format=json", "-o", str(report), "--"]

    alone = observe(case, tmp_path, [])
    assert observe(case, tmp_path, prefix) == alone
    result = json.loads(report.read_text())
    assert [found["title"] for found in result["findings"] if found["severity"] != "note"] == []
    untraced = [process["untraced"] for process in result["processes"] if process["untraced"]]
    assert all(re.search(case.get("untraced", "^$"), why) for why in untraced), untraced
