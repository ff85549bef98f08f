"""`cuwhy run` over a real driver, real frameworks, a real MPI and a real NCCL."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cuwhy, runs

BUNDLE = Path(cuwhy.BINARY).with_name("gpu")
WORKLOADS = Path(__file__).with_name("workloads.py")
ENV = dict(os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
GPUS = cuwhy.report(env=ENV)["gpus"]

pytestmark = pytest.mark.skipif(not GPUS, reason="it needs a GPU")


def need(*modules):
    for module in modules:
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")


@pytest.mark.parametrize("runtime", ["static", "shared"])
@pytest.mark.parametrize(
    ("step", "phrase"),
    [
        ("copy", "Copy is larger than memobj size"),
        ("device", "cudaErrorInvalidDevice"),
        ("none", ""),
    ],
)
def test_an_ignored_failure(runtime, step, phrase):
    report = runs.traced(BUNDLE / f"calls-{runtime}", step, env=ENV)
    alarms = {"copy": ["warning[cuda-call-failed]"], "device": ["warning[device-hidden]"]}
    assert (report.status, report.alarms) == (0, alarms.get(step, [])), report.text
    assert "hidden by" not in report.text
    assert phrase in report.text
    assert report["processes"][0]["gpus"][0]["uuid"].startswith("GPU-")


@pytest.mark.parametrize(
    ("module", "job"), [("torch", "pytorch"), ("jax", "jax"), ("cupy", "cupy")]
)
def test_a_framework_is_undisturbed(module, job):
    need(module)
    plain = subprocess.check_output([sys.executable, WORKLOADS, job], env=ENV, text=True)
    report = runs.traced(sys.executable, WORKLOADS, job, env=ENV)
    assert (report.status, report.stdout, report.alarms) == (0, plain, []), report.text


@pytest.mark.parametrize("memory", ["gpu", "host"])
def test_an_mpi_without_cuda(memory):
    need("mpi4py", "cupy")
    if not shutil.which(
        "ompi_info"
    ) or "mpi_built_with_cuda_support:value:true" in subprocess.check_output(
        ["ompi_info", "--parsable", "--all"], text=True
    ):
        pytest.skip("it needs an Open MPI that is built without CUDA")
    command = [
        "mpirun",
        "--oversubscribe",
        "-n",
        "2",
        sys.executable,
        WORKLOADS,
        f"mpi_with_{memory}_memory",
    ]
    report = runs.traced(*command, env=ENV, flags=["--timeout=60", "--ignore=ranks-share-gpu"])
    assert report.alarms == ["error[mpi-not-cuda-aware]"] * (memory == "gpu"), report.text
    assert (report.status != 0) == (memory == "gpu")


def test_two_nccl_ranks_on_one_gpu():
    need("torch")
    command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        WORKLOADS,
        "nccl",
    ]
    report = runs.traced(*command, env=ENV | {"CUDA_VISIBLE_DEVICES": "0"}, flags=["--timeout=90"])
    assert (report.status, report.alarms) == (1, ["error[ranks-share-gpu]"]), report.text
