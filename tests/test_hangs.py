"""Where a hung Python job is. PyTorch is a stand-in here, and real in real/test_real_hangs.py."""

import os
import signal
import subprocess
import sys

import pytest
from support import cuwhy, hangs, runs
from support.hangs import job, looked_at
from support.runs import compile_c, traced
from support.sites import marked, waiting

DISTRIBUTED = """
import ctypes, time
def all_reduce(seconds=1000):
    time.sleep(seconds)
def barrier():
    while True: pass
def item():
    ctypes.CDLL("libcuda.so.1").cuStreamSynchronize()
"""
SCRIPT = """
import os, sys, time
from torch.distributed import distributed_c10d as dist
def load():
    time.sleep(1000)  # at load
def work():
    os.write(1, b"ready %d\\n" % os.getpid())
    step = sys.argv[1 + int(os.environ["RANK"])]
    if step == "reduce":
        dist.all_reduce()  # at reduce
    if step == "spin":
        dist.barrier()
    if step == "item":
        dist.item()  # at item
    if step == "load":
        load()
    if step == "worker" and os.fork():
        os.wait()
    if step == "worker":
        load()
    if step == "steps":
        exec(compile("dist.all_reduce(0.2)\\n" * 1000, "/steps.py", "exec"))
work()
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    package = folder / "site-packages/torch/distributed"
    package.mkdir(parents=True)
    (package / "distributed_c10d.py").write_text(DISTRIBUTED)
    compile_c(
        folder / "libcuda.so.1", "int pause(); int cuStreamSynchronize() { return !pause(); }"
    )
    (folder / "train.py").write_text(SCRIPT)
    return folder / "train.py"


def command(script, *steps):
    folder = script.parent
    rank = f"WORLD_SIZE={len(steps)} {sys.executable} {script} {' '.join(steps)}"
    launch = "".join(f"RANK={number} {rank} & " for number in range(len(steps)))
    paths = f"export PYTHONPATH={folder}/site-packages LD_LIBRARY_PATH={folder}"
    return ["sh", "-c", f"{paths}; {launch} wait"]


def at(script, mark):
    return "at {}:{}".format(*marked(script, mark))


def settled(pids):
    """Each rank sleeps, so it has come from its "ready" to its wait."""
    for pid in pids:
        runs.wait_until(lambda pid=pid: state_of(pid) == "S")


def state_of(pid):
    with open(f"/proc/{pid}/stat") as status:
        return status.read().rpartition(") ")[2][0]


def test_frames_agree_with_the_interpreter():
    hangs.assert_frames_are_the_interpreter_s(sys.executable)


def test_a_run_shows_who_waits_for_whom(script):
    report = traced(*command(script, "reduce", "load", "reduce"), flags=["--timeout=3"])
    assert report.labels == ["warning[run-stalled]"]
    assert f"ranks 0,2: waiting in all_reduce, {at(script, 'reduce')}" in report.text
    assert f"rank 1: asleep, {at(script, 'load')}" in report.text
    assert "rank 1 may only be slow" in report.text


def test_a_run_shows_a_forked_worker(script):
    report = traced(*command(script, "reduce", "worker"), flags=["--timeout=3"])
    assert f"): asleep, {at(script, 'load')}" in report.text


def test_a_stuck_thread_is_shown_and_a_tracker_is_not(tmp_path):
    path = tmp_path / "locks.py"
    path.write_text(
        """import multiprocessing, threading
lock = multiprocessing.get_context("spawn").Lock()
def work():
    with lock:
        print(flush=True); lock.acquire()  # at lock
thread = threading.Thread(target=work)
thread.start(); thread.join()  # at join
"""
    )
    with waiting(sys.executable, path) as process:
        process.stdout.readline()
        runs.wait_until(lambda: "resource_tracker.py" in str(looked_at(process.pid)["processes"]))
        report = looked_at(process.pid)
    [finding] = report["findings"]
    assert at(path, "join") in report.text
    assert f"other threads are {at(path, 'lock')}" in report.text
    assert "resource_tracker" not in str(finding)


def test_a_slow_rank_and_its_worker_are_no_alarm(script):
    with job(command(script, "reduce", "worker"), 2) as (launcher, pids):
        settled(pids)
        report = hangs.saved_look(launcher)
    assert report.labels == ["note[process-place]"]
    assert "rank 0 may be waiting for rank 1" in report.text
    assert f"): asleep, {at(script, 'load')}" in report.text


def test_a_deadlock_needs_all_ranks_and_none_suspended(script):
    with job(command(script, "reduce", "reduce"), 2) as (launcher, pids):
        settled(pids)
        both, one = looked_at(*pids), looked_at(pids[0])
        os.kill(pids[0], signal.SIGSTOP)
        suspended = looked_at(launcher)
        assert state_of(pids[0]) == "T"
    assert (both.labels, both.status) == (["warning[run-stalled]"], 0)
    assert f"ranks 0-1: waiting in all_reduce, {at(script, 'reduce')}" in both.text
    assert one.labels == suspended.labels == ["note[process-place]"]
    assert "1 of the 2 ranks" in one.text
    assert "suspended by a signal" in suspended.text


@pytest.mark.parametrize(
    ("step", "phrase"), [("steps", "the job is making progress"), ("spin", "if it stays so")]
)
def test_ranks_that_may_get_on_are_no_alarm(script, step, phrase):
    with job(command(script, step, step), 2) as (launcher, _):
        report = looked_at(launcher)
    assert (report.labels, phrase in report.text) == (["note[process-place]"], True)


def test_a_wait_for_the_gpu_is_not_called_a_deadlock(script):
    with job(command(script, "item", "reduce"), 2) as (launcher, pids):
        settled(pids)
        report = looked_at(launcher)
    assert report.labels == ["note[process-place]"]
    assert f"rank 0: waiting in cuStreamSynchronize, {at(script, 'item')}" in report.text
    assert "or only for slow kernels" in report.text
    assert report["findings"][0]["fixes"][-1]["env"] == {"CUDA_LAUNCH_BLOCKING": "1"}


def test_it_says_why_ptrace_is_refused(tmp_path):
    source = """#include <sys/ptrace.h>\n#include <unistd.h>
    int main(int count, char **words) { ptrace(PTRACE_TRACEME, 0, 0, 0); write(1, "\\n", 1); pause(); }"""
    program = compile_c(tmp_path / "app", source)
    with waiting(program, env={"RANK": "0", "WORLD_SIZE": "1"}) as process:
        process.stdout.readline()
        report = looked_at(process.pid)
    assert report.labels == []
    assert f"the stacks of rank 0: a debugger, process {os.getpid()}, has it" in report.text


@pytest.mark.parametrize(
    ("exports", "phrase"),
    [
        ("", "older than 3.9"),
        ("long Py_Version = 0x036300f0;", "Python 3.99 is newer than this cuwhy"),
        ("long Py_Version = 0x030c00f0;", "this build of Python 3.12 keeps them in another form"),
    ],
)
def test_it_says_when_a_python_cannot_be_read(tmp_path, exports, phrase):
    """Each pointer leads back to the same place."""
    source = f"""#include <unistd.h>
    {exports} void *PyCode_Type, *_PyRuntime[4096];
    int main(void) {{
        for (int i = 0; i < 4096; i++) _PyRuntime[i] = _PyRuntime;
        write(1, "\\n", 1); pause();
    }}"""
    with waiting(compile_c(tmp_path / "python3", source, "-rdynamic")) as process:
        process.stdout.readline()
        report = looked_at(process.pid)
    assert (report.alarms, phrase in report.text) == ([], True)


def test_a_tree_stops_nothing(script):
    with job(command(script, "load"), 1) as (_, pids):
        done = cuwhy.run("tree", "--format=json", "--pid", pids[0], stdin=subprocess.DEVNULL)
    assert ('"objects"' in done.stdout, '"stacks"' in done.stdout) == (True, False)
