"""`cuwhy run` on a lack of memory, a fork and an unused GPU, over a real driver."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cuwhy, runs

ENV = dict(os.environ)
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")

pytestmark = pytest.mark.skipif(not cuwhy.report(env=ENV)["gpus"], reason="it needs a GPU")
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="it needs PyTorch")


@pytest.fixture(scope="module", params=["static", "shared"])
def program(request, tmp_path_factory):
    if not NVCC:
        pytest.skip("it needs nvcc")
    path = tmp_path_factory.mktemp("memory") / "memory"
    folder = Path(NVCC).resolve().parents[1] / "lib64"
    flags = [f"-cudart={request.param}", f"-Xlinker=-rpath,{folder}"]
    subprocess.run([NVCC, *flags, "-o", path, Path(__file__).with_name("memory.cu")], check=True)
    return path


def python(script, **settings):
    return runs.traced(sys.executable, "-c", script, env=ENV | settings)


@pytest.mark.parametrize("step", ["plain", "pitch", "async"])
def test_an_ignored_allocation(program, step):
    report = runs.traced(program, step, env=ENV)
    assert (report.status, report.labels) == (0, ["warning[cuda-call-failed]"]), report.text
    assert "ran out of GPU memory: 1000.0 GiB asked for" in report["findings"][0]["title"]
    shortage = report["processes"][0]["out_of_memory"]
    assert 0 < shortage["free"] < shortage["total"]
    assert shortage["held"] == 2 << 30


def test_another_holder_is_named(program):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "hold"], **pipes) as holder:
        assert holder.stdout.readline() == b"held\n"
        report = runs.traced(program, "shared", env=ENV)
    assert report.labels == ["error[cuda-call-failed]"], report.text
    holders = {each["pid"]: each for each in report["processes"][0]["out_of_memory"]["holders"]}
    if holder.pid not in holders:
        pytest.skip("a container hides the holders")
    assert holders[holder.pid]["name"] == "memory"
    assert holders[holder.pid]["mib"] >= 2048
    assert "other holders" in report.text


def test_a_fork(program):
    report = runs.traced(program, "fork", env=ENV)
    assert report.labels == ["warning[program-error]"], report.text
    assert "CUDA was used after a fork" in report.text
    assert runs.traced(program, "fork-first", env=ENV).labels == []


def test_a_hidden_gpu(program):
    report = runs.traced(program, "none", env=ENV | {"CUDA_VISIBLE_DEVICES": "17"})
    assert "CUDA_VISIBLE_DEVICES=17" in report.text, report.text
    assert any(label.endswith("[gpu-unused]") for label in report.labels), report.text


@needs_torch
def test_pytorch_runs_out():
    report = python(
        "import torch; a = torch.empty(1 << 28, device='cuda'); torch.empty(250 << 30, device='cuda')",
        PYTORCH_CUDA_ALLOC_CONF="",
    )
    assert report.labels == ["error[cuda-call-failed]"], report.text
    assert "1000.0 GiB asked for" in report.text
    assert report["processes"][0]["out_of_memory"]["held"] >= 1 << 30


FORK = """import multiprocessing, torch
torch.ones(1).cuda()
assert len(list(torch.utils.data.DataLoader(range(4), num_workers=1, pin_memory=True))) == 4
"""


@needs_torch
def test_pytorch_forks():
    assert python(FORK).labels == []
    start = "multiprocessing.get_context('{}').Process(target=torch.cuda.init)"
    script = f"{FORK}child = {start}; child.start(); child.join(); exit(child.exitcode)"
    report = python(script.format("fork"))
    assert report.labels == ["error[program-error]"], report.text
    fixed = python(script.format("spawn"))
    assert (fixed.status, fixed.labels) == (0, []), fixed.text
