"""Real MPIs under right and wrong launchers, two in one process, and ranks that fail or hang."""

import re

import environments
import pytest
import releases
from mpi_support import build, check, launched_by, lib, mpirun, plainly
from support import cuwhy, runs

LAUNCHER, ABI, FAILED = "mpi-launcher-mismatch", "error[mpi-abi-mismatch]", "error[rank-failed]"
EXCHANGE = ["0:receive=1", "1:send=0"]
STACKS = ["openmpi-5", "openmpi-4", "mpich-4", "mpich-5", "intel-mpi", "mvapich"]
SIZE = "#include <mpi.h>\nint size(void) { int n; MPI_Comm_size(MPI_COMM_WORLD, &n); return n; }"


def ranks_seen(report):
    return sorted(re.findall(r"rank \d of \d", report.stdout))


def assert_works(program, env):
    report = mpirun(env, program, *EXCHANGE)
    assert (report.status, ranks_seen(report)) == (0, ["rank 0 of 2", "rank 1 of 2"]), report.stderr
    assert report.labels == check(program, env).labels == [], report.text
    return report


@pytest.mark.parametrize(
    ("stack", "family", "version"),
    [
        ("openmpi-5", "openmpi", "5.0.10"),
        ("openmpi-4", "openmpi", "4.1.6"),
        ("mpich-4", "mpich", "4.3.2"),
        ("mpich-5", "mpich", "5.0.2"),
        ("intel-mpi", "intel-mpi", "2021.17"),
        ("mvapich", "mvapich", "4.1"),
    ],
)
def test_each_stack_works_and_is_known(tmp_path, stack, family, version):
    report = assert_works(build(tmp_path / "app", stack), launched_by(stack))
    ranks = [process for process in report["processes"] if process["rank"] is not None]
    assert sorted(process["rank"] for process in ranks) == [0, 1]
    mpi = next(item for item in ranks[0]["objects"] if item["name"].startswith("libmpi.so"))
    assert (mpi["component"], mpi["version"]) == (family, version)


@pytest.mark.parametrize(
    ("stack", "launcher", "runs_singly"),
    [
        ("openmpi-5", "mpich-4", True),
        ("openmpi-5", "intel-mpi", True),
        ("openmpi-4", "mpich-4", True),
        ("intel-mpi", "openmpi-5", True),
        ("mpich-4", "openmpi-4", False),
        ("mpich-4", "openmpi-5", False),
        ("mpich-5", "openmpi-5", False),
    ],
)
def test_the_wrong_launcher(tmp_path, stack, launcher, runs_singly):
    program, env = build(tmp_path / "app", stack), launched_by(launcher, lib(stack))
    predicted, report = check(program, env), mpirun(env, program)
    assert (predicted.labels, report.labels) == ([f"warning[{LAUNCHER}]"], [f"error[{LAUNCHER}]"])
    assert (report.status == 0, ranks_seen(report)) == (
        runs_singly,
        ["rank 0 of 1"] * 2 * runs_singly,
    )
    fixed = plainly(env, "sh", "-c", predicted["findings"][0]["fixes"][0]["command"])
    assert "rank 1 of 2" in fixed.stdout


@pytest.mark.parametrize(("first", "second"), [("openmpi-5", "mpich-5"), ("mpich-5", "openmpi-5")])
def test_two_families_in_one_process(tmp_path, first, second):
    solver = build(tmp_path / "libsolver.so", second, source=SIZE)
    main = "#include <mpi.h>\nint size(void); int main(void) { MPI_Init(0, 0); size(); MPI_Finalize(); }"
    program, env = (
        build(tmp_path / "app", first, solver, f"-Wl,-rpath,{tmp_path}", source=main),
        launched_by(first),
    )
    report = mpirun(env, program)
    assert (check(program, env).labels, report.labels) == ([ABI], [ABI])
    assert report.status != 0


@pytest.mark.parametrize(
    ("library", "launcher"),
    [("intel-mpi", "intel-mpi"), ("intel-mpi", "mpich-4"), ("mpich-4", "intel-mpi")],
)
def test_mpich_and_intel_mix(tmp_path, library, launcher):
    report = assert_works(build(tmp_path / "app", "mpich-4"), launched_by(launcher, lib(library)))
    assert report.object("libmpi.so.12")["path"].startswith(str(lib(library)))


def test_an_rpath_keeps_a_program_on_mpich(tmp_path):
    program = build(tmp_path / "app", "mpich-4", tags="disable")
    report = assert_works(program, launched_by("mpich-4", lib("intel-mpi")))
    assert report.object("libmpi.so.12")["component"] == "mpich"


def test_the_mpi_5_interface(tmp_path):
    program = build(tmp_path / "app", "mpich-5", "-DMPI_ABI", library="mpi_abi")
    report = assert_works(program, launched_by("intel-mpi", lib("intel-mpi")))
    assert report.object("libmpi_abi.so.1")["component"] == "intel-mpi"


@pytest.mark.parametrize("stack", ["openmpi-5", "mpich-4", "intel-mpi"])
def test_a_rank_that_skips_its_send(tmp_path, stack):
    program = build(tmp_path / "app", stack)
    report = mpirun(launched_by(stack), program, "0:receive=1", flags=["--timeout=8"])
    assert (report.status, report.labels) == (124, [FAILED]), report.text
    assert (
        "rank 1 left first: it called MPI_Finalize; rank 0 then waited in MPI_Recv" in report.text
    )
    assert not any(runs.is_alive(process["pid"]) for process in report["processes"])


@pytest.mark.parametrize("stack", ["openmpi-5", "mpich-4"])
@pytest.mark.parametrize(
    ("step", "deed"),
    [
        ("exit=0", "left first: it ended without calling MPI_Finalize"),
        ("signal=11", "failed first: it died of signal 11"),
        ("abort=3", "failed first: it called MPI_Abort with code 3"),
    ],
)
def test_a_rank_that_goes(tmp_path, stack, step, deed):
    program = build(tmp_path / "app", stack)
    report = mpirun(
        launched_by(stack), program, "0:receive=1", "1:sleep=1", f"1:{step}", flags=["--timeout=20"]
    )
    assert (report.labels, f"rank 1 {deed}" in report.text) == ([FAILED], True), report.text


def test_one_rank_fails_on_its_gpu_while_the_others_wait(tmp_path, cpu_driver):
    program = build(tmp_path / "app", "mpich-4", "-g")
    own = ["0:gpu=0", "1:gpu=1", "2:gpu=2", "1:bad-copy", "0:receive=1", "2:receive=1"]
    env = launched_by("mpich-4", cpu_driver, GPUS="3")
    report = mpirun(env, program, *own, flags=["--timeout=8"], ranks=3)
    assert report.labels == [FAILED], report.text
    assert "rank 1 failed first: cuMemcpyHtoD returned cudaErrorInvalidValue" in report.text
    assert "ranks 0,2 then waited in MPI_Recv" in report.text
    assert "the driver says: Copy is larger" in report.text


@pytest.mark.parametrize(
    ("steps", "phrase"),
    [
        (["1:compute=100", *EXCHANGE], "rank 1 may only be slow"),
        (["1:sleep=100", "barrier"], "rank 1 may only be slow"),
        (["0:compute=100"], "rank 0 may only be slow"),
        (["0:receive=1", "1:receive=0"], "every rank waiting for another"),
        (["0:chatter=1", "1:chatter=0"], "may only be slow"),
    ],
)
def test_nobody_is_blamed(tmp_path, steps, phrase):
    program = build(tmp_path / "app", "mpich-4")
    report = mpirun(launched_by("mpich-4"), program, *steps, flags=["--timeout=6"])
    assert (report.labels, phrase in report.text) == (["warning[run-stalled]"], True), report.text


@pytest.mark.parametrize(
    ("step", "labels"), [("send-gpu", ["error[mpi-not-cuda-aware]"]), ("send", [])]
)
def test_gpu_memory_for_an_mpi_without_cuda(tmp_path, cpu_driver, step, labels):
    env = launched_by("mpich-4", cpu_driver, GPUS="2", GUARDED="1")
    steps = ["0:gpu=0", "1:gpu=1", "0:receive=1", f"1:{step}=0"]
    report = mpirun(env, build(tmp_path / "app", "mpich-4"), *steps)
    assert (report.labels, report.status != 0) == (labels, bool(labels)), report.text


def test_a_diff_of_two_runs_starts_with_the_library(tmp_path):
    program = build(tmp_path / "app", "mpich-4")
    for stack in ("mpich-4", "intel-mpi"):
        env = launched_by(stack, lib(stack), NCCL_DEBUG=stack)
        command = ["mpirun", "-n", "2", program]
        assert (
            cuwhy.run("run", "--snapshot", tmp_path / f"{stack}.json", *command, env=env).returncode
            == 0
        )
    first, *_ = cuwhy.report("diff", *tmp_path.glob("*.json"))["differences"]
    assert (first["what"], {value["value"] for value in first["values"]}) == (
        "MPI",
        {"MPICH 4.3.2", "Intel MPI 2021.17"},
    )


@pytest.mark.parametrize(
    ("release", "stem", "component", "version"),
    [
        ("cusolvermp-0_6", "libcusolverMp", "cusolvermp", "0.6.0"),
        ("cusolvermp-0_6", "libcal", "cal", "0.4.4"),
        ("cusolvermp-0_7", "libcusolverMp", "cusolvermp", "0.7.1"),
        ("distributed-newest", "libcusolverMp", "cusolvermp", "0.10.0"),
        ("distributed-newest", "libcublasmp", "cublasmp", "0.12.0"),
        ("distributed-newest", "libnvshmem_host", "nvshmem", "3.9.1"),
        ("distributed-old", "libcublasmp", "cublasmp", "0.2.1"),
        ("distributed-old", "libcal", "cal", "0.4.3"),
        ("distributed-old", "libnvshmem_host", "nvshmem", "3.1.7"),
    ],
)
def test_distributed_libraries_are_known(release, stem, component, version):
    found = cuwhy.report(releases.library(release, stem))["objects"][0]
    assert (found["component"], found["version"].split(".")[:3]) == (component, version.split("."))


@pytest.mark.parametrize("stack", STACKS)
def test_a_whole_install_is_quiet(stack):
    report = check(environments.folder(stack), launched_by(stack))
    assert report.alarms == [], report.text
