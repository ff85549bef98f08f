"""Hung Python programs, and what cuwhy must say of them."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from . import cuwhy
from .sites import marked, place, waiting

PARKED = Path(__file__).with_name("parked.py")


def looked_at(*pids):
    """The report of --pid."""
    done = cuwhy.run(*(f"--pid={pid}" for pid in pids), "--format=json", stdin=subprocess.DEVNULL)
    report = cuwhy.Report(json.loads(done.stdout))
    report.status = done.returncode
    return report


def saved_look(pid):
    """The same by way of a snapshot."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved.json")
        assert cuwhy.run("snapshot", f"--pid={pid}", "-o", saved).returncode == 0
        return cuwhy.report(saved)


def assert_frames_are_the_interpreter_s(*python, **options):
    with waiting(*python, PARKED, **options) as process:
        truth = json.loads(process.stdout.readline())
        report = looked_at(process.pid)
    stacks = {str(stack["thread"]): stack for stack in report["processes"][0]["stacks"]}
    assert len(truth) == 9
    for thread, frames in truth.items():
        found = [frame for frame in stacks[thread]["frames"] if re.search(r"\.py:\d+\)$", frame)]
        assert found == [f"{name} ({Path(file).name}:{line})" for name, file, line in frames]
        assert not any(frame.startswith("_PyEval_EvalFrame") for frame in stacks[thread]["frames"])
        name, file, line = frames[0]
        assert place(stacks[thread]) == (file, line, name)
    assert report.labels == ["note[process-place]"]
    assert "asleep, at {}:{}".format(*marked(PARKED, "main")) in report.text


@contextlib.contextmanager
def job(command, ranks, **options):
    """Gives the launcher's pid and the ranks', once each rank has printed "ready PID"."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as launcher:
        pids = []
        try:
            while len(pids) < ranks:
                line = launcher.stdout.readline()
                assert line
                pids += map(int, re.findall(r"ready (\d+)", line))
            yield launcher.pid, pids
        finally:
            # torchrun gives each rank a session of its own.
            for pid in [*pids, launcher.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
