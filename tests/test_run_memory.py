"""`cuwhy run` on a lack of GPU memory, a fork and a GPU that goes unused, over stand-ins."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import cuwhy
from support.node import Node
from support.runs import compile_c, start, traced

pytestmark = pytest.mark.skipif(
    Path("/proc/driver/nvidia").exists(), reason="the real driver would be found first"
)

PROGRAM = """#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define GIB (1L << 30)
#define CALL(name, ...) ((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))(__VA_ARGS__)
#define START CALL(cuInit, 0); CALL(cuDevicePrimaryCtxRetain, &c, 0)
#define GET(pointer, size) CALL(cuMemAlloc_v2, &pointer, (long)(size))
#define LAUNCH CALL(cuLaunchKernel, 0L, 0L, 0L, 0L, 0L, 0L)
long a, b, c;
int on_gpu[] = {1, 0, 1, 0};
int main(void) { %s; }"""
HIDDEN_PID = 5000000


class Gpu:
    def __init__(self, folder):
        self.folder, self.holders = folder, folder / "holders"
        self.holders.mkdir()
        flags = [f'-DHOLDERS="{self.holders}"', "-Wl,-Bsymbolic"]
        for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            compile_c(folder / name, "memory_driver.c", *flags)

    def hold(self, pid, gib):
        (self.holders / str(pid)).write_text(str(int(gib * 1024)))

    def build(self, body, name="app"):
        return compile_c(self.folder / name, PROGRAM % body, "-std=gnu11")

    def run(self, body, **env):
        return traced(self.build(body), env={"LD_LIBRARY_PATH": self.folder} | env)


@pytest.fixture(scope="module")
def built_gpu(tmp_path_factory):
    return Gpu(tmp_path_factory.mktemp("gpu"))


@pytest.fixture
def gpu(built_gpu):
    for holder in built_gpu.holders.iterdir():
        holder.unlink()
    return built_gpu


def first_fix(report):
    return report["findings"][0]["fixes"][0]


@pytest.mark.parametrize(("status", "severity"), [(0, "warning"), (1, "error")])
def test_the_allocation_is_blamed_and_not_the_later_copy(gpu, status, severity):
    steps = "GET(a, 70 * GIB); GET(b, 20 * GIB); LAUNCH; CALL(cuMemcpyHtoD_v2, b)"
    report = gpu.run(f"START; {steps}; return {status}")
    assert report.labels == [f"{severity}[cuda-call-failed]"]
    title = "cuMemAlloc_v2 ran out of GPU memory: 20.0 GiB asked for, 9.5 GiB free of 80.0 GiB"
    assert report["findings"][0]["title"].startswith(title)
    assert "the process itself held 70." in report.text
    assert "no other process held much" in report.text
    assert "after that, in app: cuMemcpyHtoD_v2 returned" in report.text
    assert "the process itself needs more" in first_fix(report)["text"]
    shortage = report["processes"][0]["out_of_memory"]
    assert (shortage["asked"], shortage["held"]) == (20 << 30, 70 << 30)


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        ("cuMemAllocPitch_v2, &a, &b, GIB, 100L", "larger than the whole GPU"),
        ("cuMemAllocAsync, &a, 100 * GIB", "larger than the whole GPU"),
        ("cuMemAllocFromPoolAsync, &a, 100 * GIB", "larger than the whole GPU"),
        ("cuMemCreate, &a, 100 * GIB, on_gpu", "larger than the whole GPU"),
        ("cuMemAllocManaged, &a, 100 * GIB", "the host's memory"),
    ],
)
def test_each_way_to_allocate(gpu, call, phrase):
    report = gpu.run(f"START; CALL({call})")
    assert report.labels == ["warning[cuda-call-failed]"]
    assert "100.0 GiB asked for, 79.5 GiB free" in report.text
    assert phrase in first_fix(report)["text"]


def test_a_negative_size(gpu):
    assert "looks like a negative" in first_fix(gpu.run("START; return GET(a, -4)"))["text"]


def test_pinned_memory_is_not_the_gpus(gpu):
    report = gpu.run("START; return CALL(cuMemAllocHost_v2, &a, 100 * GIB)")
    assert report.labels == ["error[cuda-call-failed]"]
    assert report["processes"][0]["out_of_memory"] is None


def test_what_is_freed_or_unmapped_is_not_held(gpu):
    def mapped(at):
        create = "CALL(cuMemCreate, &b, 2 * GIB, on_gpu)"
        return f"{create}; CALL(cuMemMap, {at} * GIB, 2 * GIB, 0L, b); CALL(cuMemRelease, b);"

    freed = "GET(a, 30 * GIB); CALL(cuMemFree_v2, a);"
    unmapped = f"{mapped(10)} {mapped(12)} {mapped(14)} CALL(cuMemUnmap, 10 * GIB, 4 * GIB);"
    report = gpu.run(f"START; {freed} {unmapped} GET(a, GIB); return GET(a, 79 * GIB)")
    assert report["processes"][0]["out_of_memory"]["held"] == 3 << 30


@pytest.mark.parametrize(
    ("steps", "labels"),
    [
        ("GET(a, 70 * GIB); GET(b, 20 * GIB); CALL(cuMemFree_v2, a); GET(b, 20 * GIB)", []),
        ("GET(a, 50 * GIB); GET(b, 50 * GIB); CALL(cuMemFree_v2, a); return !GET(b, 50 * GIB)", []),
        ("for (b = 99 * GIB; GET(a, b); b *= 0.9) continue", []),
        ("GET(a, 99 * GIB); GET(a, GIB); LAUNCH; return 1", ["note[cuda-call-failed]"]),
        (
            'GET(a, 99 * GIB); LAUNCH; puts("CUDA out of memory"); return 1',
            ["error[cuda-call-failed]"],
        ),
    ],
    ids=["retry", "retry-then-other-error", "less", "without", "printed"],
)
def test_allocators_that_cope(gpu, steps, labels):
    assert gpu.run(f"START; {steps}").labels == labels


def test_a_later_fault_is_not_put_down_to_a_retry(gpu):
    retry = "GET(a, 50 * GIB); GET(b, 50 * GIB); CALL(cuMemFree_v2, a); GET(b, 50 * GIB)"
    [finding] = gpu.run(f"START; {retry}; CALL(cuMemcpyHtoD_v2, 0L)")["findings"]
    assert finding["title"].startswith("cuMemcpyHtoD")


def test_another_process_holds_it(gpu):
    gpu.hold(os.getpid(), 70)
    report = gpu.run("START; return GET(a, 20 * GIB)")
    name = Path("/proc/self/comm").read_text().strip()
    assert f"{name} (process {os.getpid()}) with 70.0 GiB" in report.text
    other_gpu, look = report["findings"][0]["fixes"]
    assert other_gpu["env"]["CUDA_VISIBLE_DEVICES"].startswith("GPU-a1a1a1a1-")
    assert look["command"] == f"ps -o pid,user,etime,args -p {os.getpid()}"
    given_one = gpu.run("START; return GET(a, 20 * GIB)", CUDA_VISIBLE_DEVICES=0)
    assert given_one["findings"][0]["fixes"] == [look]


def test_holders_outside_the_container(gpu):
    gpu.hold(HIDDEN_PID, 70)
    report = gpu.run("START; return GET(a, 20 * GIB)", CUDA_VISIBLE_DEVICES=0)
    assert "up to 70.5 GiB were held by processes that cannot be seen from here" in report.text
    assert first_fix(report)["command"] == "nvidia-smi"


def test_no_room_for_a_context(gpu):
    gpu.hold(os.getpid(), 79.75)
    report = gpu.run("START; return 1")
    assert report.labels == ["error[cuda-call-failed]"]
    assert "not even a context fits" in report.text
    assert "GPU 0 had 256 MiB free of 80.0 GiB" in report.text
    assert f"(process {os.getpid()}) with 79.8 GiB" in report.text


def test_a_process_of_the_same_command_holds_it(gpu):
    compile_c(gpu.folder / "xla_cuda_plugin.so", "int x;")
    load = 'dlopen("xla_cuda_plugin.so", RTLD_LAZY)'
    first = gpu.build(
        f'{load}; START; GET(a, 60 * GIB); return !!system("./second; sleep 1")', "first"
    )
    gpu.build("START; GET(a, 60 * GIB)", "second")
    report = traced(first, env={"LD_LIBRARY_PATH": gpu.folder}, cwd=gpu.folder)
    assert "of this command" in report.text
    assert first_fix(report)["env"] == {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def test_the_rank_that_runs_out(gpu):
    app = gpu.build("START; return *getenv(\"RANK\") == '1' && GET(a, 90 * GIB)")
    launch = f"export WORLD_SIZE=2; RANK=0 {app}; RANK=1 {app} || exit 1"
    report = traced("bash", "-c", launch, env={"LD_LIBRARY_PATH": gpu.folder})
    assert report.labels == ["error[rank-failed]"]
    assert "rank 1 failed first: cuMemAlloc_v2 ran out of GPU memory: 90.0 GiB" in report.text
    assert "larger than the whole GPU" in first_fix(report)["text"]


def test_without_nvml(gpu, tmp_path):
    gpu.hold(os.getpid(), 70)
    shutil.copy(gpu.folder / "libcuda.so.1", tmp_path)
    report = gpu.run("START; return GET(a, 20 * GIB)", LD_LIBRARY_PATH=tmp_path)
    assert "up to 70.5 GiB were held by others, and NVML did not say by whom" in report.text


@pytest.mark.parametrize(
    ("steps", "labels"),
    [
        (
            "START; if (!fork()) return GET(a, 8); wait(&on_gpu[0]); return 1",
            ["error[program-error]"],
        ),
        ("START; if (!fork()) return !GET(a, 8); wait(0)", ["warning[program-error]"]),
        (
            "START; if (!fork()) return CALL(cuCtxGetCurrent, &a); wait(on_gpu)",
            ["warning[program-error]"],
        ),
        ("START; if (!fork()) return !CALL(cuCtxGetCurrent, &a); wait(on_gpu)", []),
        ("if (!fork()) return CALL(cuCtxGetCurrent, &a); wait(on_gpu); START", []),
        ("fork(); START; GET(a, 8); wait(0)", []),
    ],
    ids=["fails", "ignores", "asks-and-fails", "asks", "not-started", "forks-first"],
)
def test_cuda_after_a_fork(gpu, steps, labels):
    report = gpu.run(steps)
    assert report.labels == labels
    assert ("CUDA was used after a fork" in report.text) == bool(labels)


def test_pytorchs_message_about_a_fork(steps):
    said = "say=RuntimeError: Cannot re-initialize CUDA in forked subprocess. To use CUDA with"
    report = traced(steps, said, "exit=1")
    assert report.labels == ["error[program-error]"]
    assert 'set_start_method("spawn")' in first_fix(report)["text"]
    assert "in the output, line 1" in report.text


def test_the_drivers_status_after_a_fork_is_not_the_drivers_fault(gpu):
    say = 'puts("cuInit failed: CUDA_ERROR_NOT_INITIALIZED")'
    report = gpu.run(f"START; if (!fork()) return CALL(cuInit, 0) && {say}; wait(on_gpu); return 1")
    assert report.labels == ["error[program-error]"]


def with_runtime(folder, body):
    """A program that has code for a GPU."""
    runtime = compile_c(folder / "libcudart.so.12", "int x;")
    flags = ["-std=gnu11", "-Wl,--no-as-needed", runtime, f"-Wl,-rpath,{folder}"]
    return compile_c(folder / "solver", PROGRAM % body, *flags)


def test_no_driver_is_worth_a_note(steps):
    report = traced(steps, "try=libcuda.so.1")
    assert report.labels == ["note[gpu-unused]"]
    assert "went on with the CPU: this " in report.text
    assert "has no NVIDIA driver and no NVIDIA GPU" in report.text
    assert "from steps: libcuda.so.1 was not found" in report.text


NO_DRIVER = "say=RuntimeError: Found no NVIDIA driver on your system."
JAX_FALLS_BACK = "say=operation cuInit(0) failed: Unknown CUDA error 303; cuGetErrorName failed."


@pytest.mark.parametrize(
    ("name", "later", "label"),
    [
        ("app", ["signal=11"], "error[driver-missing]"),
        ("python3", ["signal=11"], "note[driver-missing]"),
        ("python3", ["say=ZeroDivisionError: division by zero", "exit=1"], "note[driver-missing]"),
        ("python3", [NO_DRIVER, "exit=1"], "error[driver-missing]"),
        ("python3", [JAX_FALLS_BACK, "signal=11"], "note[driver-missing]"),
        ("python3", [JAX_FALLS_BACK], "note[gpu-unused]"),
    ],
)
def test_a_failure_after_a_look_for_the_driver(tmp_path, steps, name, later, label):
    report = traced(shutil.copy(steps, tmp_path / name), "try=libcuda.so.1", *later)
    assert report.labels == [label]
    assert ("nothing shows whether" in report.text) == (label == "note[driver-missing]")


@pytest.mark.parametrize(
    ("later", "label"), [([], "note[driver-missing]"), ([NO_DRIVER], "error[driver-missing]")]
)
def test_python_fails_after_it_has_counted_no_gpu(tmp_path, steps, cpu_driver, later, label):
    env = {"LD_LIBRARY_PATH": cpu_driver, "GPUS": 0}
    report = traced(shutil.copy(steps, tmp_path / "python3"), "gpu=0", *later, "exit=1", env=env)
    assert report.labels == [label]


def test_a_program_that_fails_long_after_its_look(tmp_path, steps):
    saved = tmp_path / "saved.json"
    start("--snapshot", saved, "-o", "/dev/null", steps, "try=libcuda.so.1", "exit=1").wait(60)
    assert cuwhy.report(saved).labels == ["error[driver-missing]"]
    saved.write_text(re.sub(r'("sought_driver_time": ?)\d+', r"\g<1>1", saved.read_text()))
    assert cuwhy.report(saved).labels == ["note[driver-missing]"]


@pytest.mark.parametrize("name", ["libcublasLt.so.13", "libuct_cuda.so.0", "hwloc_cuda.so"])
def test_libraries_that_only_ask(tmp_path, steps, name):
    source = 'void *dlopen(const char *, int), *p; __attribute__((constructor)) void f(void) { p = dlopen("libcuda.so.1", 1); }'
    assert traced(steps, f"open={compile_c(tmp_path / name, source)}").labels == []


@pytest.mark.parametrize(
    ("env", "labels", "phrase"),
    [
        ({"CUDA_VISIBLE_DEVICES": 3}, ["warning[gpu-unused]"], "CUDA_VISIBLE_DEVICES=3 hides"),
        ({"INIT_STATUS": 802}, ["warning[driver-not-ready]", "note[gpu-unused]"], "fabric"),
        ({"CUDA_VISIBLE_DEVICES": ""}, None, ""),
        ({"CUDA_VISIBLE_DEVICES": -1}, None, ""),
    ],
)
def test_a_gpu_that_is_there_and_goes_unused(gpu, tmp_path, env, labels, phrase):
    node = Node(tmp_path)
    solver = with_runtime(tmp_path / "app", "CALL(cuInit, 0)")
    report = traced(solver, env={"LD_LIBRARY_PATH": gpu.folder} | env, prefix=node.prefix)
    unused = [finding for finding in report["findings"] if finding["id"] == "gpu-unused"]
    if labels is None:
        assert (report.alarms, unused) == ([], [])
    else:
        assert report.labels == labels
        assert phrase in unused[0]["title"]


@pytest.mark.parametrize(
    ("visible", "said", "severity"),
    [
        ("", "IndexError: index out of range in self", "note"),
        ("", "RuntimeError: No CUDA GPUs are available", "error"),
        ("3", "IndexError: index out of range in self", "error"),
    ],
)
def test_python_fails_with_its_gpus_hidden(gpu, tmp_path, visible, said, severity):
    solver = with_runtime(tmp_path / "app", f'CALL(cuInit, 0); puts("{said}"); return 1')
    env = {"LD_LIBRARY_PATH": gpu.folder, "CUDA_VISIBLE_DEVICES": visible}
    report = traced(
        solver.rename(solver.with_name("python3")), env=env, prefix=Node(tmp_path).prefix
    )
    assert report.labels == [f"{severity}[device-hidden]"]


def test_a_helper_of_a_job_that_has_the_gpu(gpu):
    helper = gpu.build("CALL(cuInit, 0)", "helper")
    report = gpu.run(f'START; GET(a, 8); return system("INIT_STATUS=100 {helper}")')
    assert report.alarms == []
    assert "gpu-unused" not in report.text


def test_a_plugin_that_lacks_a_library(gpu, tmp_path):
    node = Node(tmp_path)
    cudnn = compile_c(tmp_path / "off" / "libcudnn.so.9", "int x;")
    plugin = compile_c(tmp_path / "libproviders_cuda.so", "int y;", "-Wl,--no-as-needed", cudnn)
    solver = with_runtime(tmp_path / "app", f'dlopen("{plugin}", RTLD_NOW)')
    report = traced(solver, env={"LD_LIBRARY_PATH": gpu.folder}, prefix=node.prefix)
    assert report.labels == ["warning[gpu-unused]"]
    assert "libcudnn.so.9" in report["findings"][0]["title"]
    found = {"LD_LIBRARY_PATH": f"{gpu.folder}:{cudnn.parent}"}
    assert traced(solver, env=found, prefix=node.prefix).labels == []


def test_a_plugin_that_lacks_the_driver(gpu, tmp_path):
    node = Node(tmp_path)
    driver = gpu.folder / "libcuda.so.1"
    plugin = compile_c(tmp_path / "libproviders_cuda.so", "int y;", "-Wl,--no-as-needed", driver)
    app = gpu.build(f'dlopen("{plugin}", RTLD_NOW)')
    [finding] = traced(app, prefix=node.prefix)["findings"]
    assert finding["title"].endswith("the driver is running, but its libcuda.so.1 is not found")


@pytest.mark.parametrize(
    ("user", "library", "labels"),
    [
        ("libtensorflow_framework.so.2", "libcusolver.so.11", ["note[gpu-unused]"]),
        ("libtensorflow_framework.so.2", "libnvinfer.so.10", []),
        ("libother.so", "libcusolver.so.11", []),
    ],
)
def test_a_library_that_is_opened_by_name(tmp_path, steps, user, library, labels):
    opener = f'void *dlopen(const char *, int), *p; __attribute__((constructor)) void f(void) {{ p = dlopen("{library}", 1); }}'
    assert traced(steps, f"open={compile_c(tmp_path / user, opener)}").labels == labels
