"""Each release of CPython against its own tracebacks, and real jobs that hang."""

import re
import socket
import subprocess
import time

import environments
import pytest
import tables
import update_python_layouts
from support import hangs, runs
from support.hangs import job, looked_at
from support.runs import compile_c, traced
from support.sites import marked

PYTHONS = [name for name in environments.SPECS if name.startswith("cpython-")]


@pytest.mark.parametrize("name", PYTHONS)
def test_frames_agree_with_the_interpreter(name):
    hangs.assert_frames_are_the_interpreter_s(environments.folder(name) / "bin/python")


# conda-forge's package of 3.15 has no shared library.
@pytest.mark.parametrize("name", [name for name in PYTHONS if name != "cpython-3_15"])
def test_a_stripped_shared_interpreter(tmp_path, name):
    prefix = environments.folder(name)
    library = tmp_path / next(prefix.glob("lib/libpython3.*.so.1.0")).name
    subprocess.run(["strip", "-o", library, prefix / "lib" / library.name], check=True)
    main = "int Py_BytesMain(); int main(int n, char **words) { return Py_BytesMain(n, words); }"
    program = compile_c(tmp_path / "app", main, "-s", library, f"-Wl,-rpath,{tmp_path}")
    hangs.assert_frames_are_the_interpreter_s(program, env={"PYTHONHOME": str(prefix)})


def test_a_later_release_with_the_same_list_of_offsets(tmp_path):
    prefix, program = environments.folder(PYTHONS[-1]), tmp_path / "python"
    subprocess.run(["strip", "-o", program, prefix / "bin/python"], check=True)
    symbols = subprocess.check_output(["nm", "-DP", program], text=True)
    with program.open("r+b") as file:
        file.seek(int(re.search(r"(?m)^Py_Version R (\w+)", symbols)[1], 16) + 2)
        assert file.peek(1)[0] == int(PYTHONS[-1].rpartition("_")[2])
        file.write(bytes([99]))
    env = {"PYTHONHOME": str(prefix), "LD_LIBRARY_PATH": str(prefix / "lib")}
    hangs.assert_frames_are_the_interpreter_s(program, env=env)


@pytest.mark.parametrize("name", PYTHONS)
def test_the_table_is_that_of_the_headers(name):
    rows = list(update_python_layouts.rows_of(environments.folder(name)))
    kept = [list(row.values()) for row in tables.rows("python-layouts")]
    assert [row for row in kept if row[0] == rows[0][0]] == rows


@pytest.mark.parametrize("name", PYTHONS)
def test_a_run_shows_the_line(name):
    python = environments.folder(name) / "bin/python"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as silent:
        report = traced(python, hangs.PARKED, flags=["--timeout=4"], stdin=silent.stdout)
    assert "at {}:{}".format(*marked(hangs.PARKED, "main")) in report.text


TORCH = """
import os, sys, time, torch, torch.distributed as dist
class Data(torch.utils.data.Dataset):
    def __len__(self):
        return 100
    def __getitem__(self, index):
        time.sleep(1000 * rank)  # at data
        return torch.ones(4)
dist.init_process_group("gloo")
rank, case, x = dist.get_rank(), sys.argv[1], torch.ones(4)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
os.write(1, b"ready %d\\n" % os.getpid())
if case == "data":
    for batch in torch.utils.data.DataLoader(Data(), num_workers=1):  # at loader
        dist.all_reduce(batch)  # at reduce
if case == "order" and rank == 1:
    dist.recv(x, 0)  # at recv
while True:
    model(x).sum().backward()  # at backward
    dist.barrier()
"""
MPI4PY = """
import os, sys
from mpi4py import MPI
world = MPI.COMM_WORLD
os.write(1, b"ready %d\\n" % os.getpid())
if sys.argv[1] == "order" and world.rank == 0:
    world.recv(source=1)  # at recv
while True:
    world.allreduce(1)  # at reduce
"""


@pytest.fixture
def script(tmp_path):
    return tmp_path / "train.py"


def at(script, mark):
    return "at {}:{}".format(*marked(script, mark))


def torchrun(script, case):
    script.write_text(TORCH)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = environments.folder("gloo-and-mpi4py") / "bin/torchrun"
    place = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    return ["env", "GLOO_SOCKET_IFNAME=lo", launcher, *place, "--nproc-per-node=2", script, case]


def mpiexec(script, case):
    script.write_text(MPI4PY)
    programs = environments.folder("gloo-and-mpi4py") / "bin"
    return [programs / "mpiexec", "-n", "2", programs / "python", script, case]


def look_until(launcher, *phrases):
    """The ranks need a moment to come to their waits."""
    for _ in range(10):
        time.sleep(0.5)
        report = looked_at(launcher)
        if all(phrase in report.text for phrase in phrases):
            return report
    pytest.fail(report.text)


def test_torchrun_with_calls_that_do_not_match(script):
    with job(torchrun(script, "order"), 2, env=runs.ENV) as (launcher, _):
        report = look_until(
            launcher,
            f"rank 0: waiting in DDP's all_reduce of the gradients, {at(script, 'backward')}",
            f"rank 1: waiting in recv, {at(script, 'recv')}",
            "none has done any work",
        )
    assert report.labels == ["warning[run-stalled]"]


def test_torchrun_with_a_stuck_data_loader(script):
    with job(torchrun(script, "data"), 2, env=runs.ENV) as (launcher, _):
        phrases = [
            f"rank 0: waiting in all_reduce, {at(script, 'reduce')}",
            f"rank 1: asleep, {at(script, 'loader')}",
            at(script, "data"),
        ]
        report = look_until(launcher, *phrases)
    assert report.labels == ["note[process-place]"]
    report = traced(*torchrun(script, "data"), flags=["--timeout=40"])
    assert all(phrase in report.text for phrase in phrases), report.text


def test_mpi4py(script):
    command = mpiexec(script, "order")
    phrases = [
        f"rank 0: waiting in mpi4py.MPI.Comm.recv, {at(script, 'recv')}",
        f"rank 1: waiting in mpi4py.MPI.Comm.allreduce, {at(script, 'reduce')}",
    ]
    with job(command, 2, env=runs.ENV) as (launcher, _):
        look_until(launcher, *phrases)
    report = traced(*command, flags=["--timeout=8"])
    assert all(phrase in report.text for phrase in [*phrases, "a deadlock, or"]), report.text


@pytest.mark.parametrize("launch", [torchrun, mpiexec])
def test_a_healthy_job_gets_no_alarm_and_goes_on(script, launch):
    with job(launch(script, "healthy"), 2, env=runs.ENV) as (launcher, pids):
        for _ in range(8):
            assert looked_at(launcher).labels == ["note[process-place]"]
        assert all(map(runs.is_alive, pids))
