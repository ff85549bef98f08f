"""On a machine with one Hopper GPU and CUDA 13: each outcome is predicted, then run."""

import importlib.util
import lzma
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cuwhy

BUNDLE = Path(cuwhy.BINARY).with_name("gpu")
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
MACHINE_ENV = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
MACHINE = cuwhy.report(env=MACHINE_ENV)
NO_IMAGE, HIDDEN = "error[no-kernel-image]", "error[device-hidden]"

pytestmark = pytest.mark.skipif(
    [gpu["arch"] for gpu in MACHINE["gpus"]] != ["sm_90"],
    reason="these outcomes are those of one sm_90 GPU",
)


def assert_agreement(program, label, status, first_folder=None, **settings):
    env = MACHINE_ENV | {"CUDA_CACHE_DISABLE": "1"} | settings
    if first_folder:
        env["LD_LIBRARY_PATH"] = ":".join([str(first_folder), *MACHINE_ENV.values()])
    report = cuwhy.report(BUNDLE / program, env=env)
    real = subprocess.run(
        [BUNDLE / program], env=env, capture_output=True, text=True, timeout=120, check=True
    )
    assert (report.alarms, real.stdout.splitlines()[-1]) == (
        [label] if label else [],
        f"status {status}",
    ), report.text
    report.env = env
    return report


def assert_runs_after_the_fix(program, report):
    script = 'eval "$("$0" fix --shell "$1")"; "$1"'
    command = ["/bin/sh", "-c", script, cuwhy.BINARY, BUNDLE / program]
    assert subprocess.check_output(command, env=report.env, text=True).endswith("status 0\n")


def test_the_machine_is_healthy():
    assert (MACHINE.labels, MACHINE["unchecked"]) == ([], [])
    version = subprocess.check_output(
        ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"], text=True
    )
    assert (
        MACHINE["driver"]["version"]
        == MACHINE.object("libnvidia-ml.so.1")["version"]
        == version.strip()
    )


@pytest.mark.parametrize("target", ["sm_90", "sm_90a", "compute_75", "compute_90a"])
def test_code_that_runs(target):
    assert_agreement(f"nvcc-12_9-{target}", None, 0)


@pytest.mark.parametrize("target", ["sm_80", "sm_89", "sm_100", "compute_100"])
def test_code_for_another_gpu(target):
    assert_agreement(f"nvcc-12_9-{target}", NO_IMAGE, 209)


def test_a_newer_toolkit_than_the_driver():
    if MACHINE["driver"]["max_cuda"] not in ("13.0", "13.1"):
        pytest.skip("it needs a driver for CUDA 13.0 or 13.1")
    assert_agreement("nvcc-13_2-sm_90", None, 0)
    assert_agreement("nvcc-13_2-compute_90", "error[ptx-too-new]", 222)


def test_the_driver_links_relocatable_ptx_again():
    assert_agreement("rdc-ptx", None, 0)
    assert_agreement("rdc-cubin", NO_IMAGE, 500)


def test_forced_jit():
    assert_agreement("nvcc-12_9-sm_90", NO_IMAGE, 209, CUDA_FORCE_PTX_JIT="1")


def test_disabled_jit(tmp_path):
    assert_agreement("nvcc-12_9-compute_75", NO_IMAGE, 223, CUDA_DISABLE_PTX_JIT="1")
    cached = {"CUDA_CACHE_DISABLE": "0", "CUDA_CACHE_PATH": str(tmp_path)}
    assert_agreement("nvcc-12_9-compute_75", None, 0, **cached)
    assert_agreement(
        "nvcc-12_9-compute_75", "warning[no-kernel-image]", 0, CUDA_DISABLE_PTX_JIT="1", **cached
    )


def test_an_older_compat_library():
    def number(version):
        return tuple(map(int, version.split(".")))

    files = list(TOOLKIT.glob("compat/libcuda.so.*.*"))
    if not files or number(files[0].name.split(".so.")[1]) >= number(MACHINE["driver"]["version"]):
        pytest.skip("the toolkit has no compat folder older than the driver")
    report = assert_agreement(
        "nvcc-12_9-sm_90", "error[driver-compat-unsupported]", 803, TOOLKIT / "compat"
    )
    assert_runs_after_the_fix("nvcc-12_9-sm_90", report)


def test_the_stub_driver(tmp_path):
    shutil.copy(BUNDLE / "stub-libcuda", tmp_path / "libcuda.so")
    assert_agreement("nvcc-12_9-sm_90", None, 0, tmp_path)
    assert_agreement("nvcc-12_9-sm_90", None, 0, TOOLKIT / "lib64/stubs")
    (tmp_path / "libcuda.so.1").symlink_to("libcuda.so")
    report = assert_agreement("nvcc-12_9-sm_90", "error[library-is-stub]", 34, tmp_path)
    assert_runs_after_the_fix("nvcc-12_9-sm_90", report)


def test_the_stub_cublas(tmp_path):
    shutil.copy(BUNDLE / "stub-libcublas", tmp_path / "libcublas.so.13")
    assert_agreement("sgemm", "error[library-is-stub]", 50, tmp_path)


def test_every_stub_of_the_toolkit_is_known():
    stubs = sorted(TOOLKIT.glob("lib64/stubs/*.so"))
    if not stubs:
        pytest.skip("the toolkit has no stubs")
    objects = [
        item for item in cuwhy.report(*stubs, env=MACHINE_ENV)["objects"] if item["via"] == "target"
    ]
    assert [item["name"] for item in objects if item["component"] and not item["stub"]] == []


@pytest.mark.parametrize(
    ("value", "label", "status"),
    [
        *((value, HIDDEN, 100) for value in ("", "-1", "7", "7,0", "all", "GPU-0000", '"0"')),
        ("0,7", None, 0),
        (" 0", None, 0),
        ("0,0", HIDDEN, 101),
    ],
)
def test_visible_devices(value, label, status):
    assert_agreement("nvcc-12_9-sm_90", label, status, CUDA_VISIBLE_DEVICES=value)


def test_cublas_13_3_over_cublaslt_13_1(tmp_path):
    matched = assert_agreement("sgemm", None, 0).object("libcublasLt.so.13")
    if not matched["version"].startswith("13.1."):
        pytest.skip("it needs cuBLAS 13.1 on the machine")
    (tmp_path / "libcublas.so.13").write_bytes(
        lzma.decompress((BUNDLE / "libcublas-13.3.xz").read_bytes())
    )
    shutil.copy(matched["path"], tmp_path / "libcublasLt.so.13")
    ldd = subprocess.run(
        ["ldd", "-r", BUNDLE / "sgemm"],
        env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "undefined" not in ldd.stdout + ldd.stderr
    report = assert_agreement("sgemm", "error[library-mixed-releases]", 1, tmp_path)
    assert "cuBLAS 13.3.0 will run on top of cuBLASLt 13.1" in report.text
    assert_runs_after_the_fix("sgemm", report)


def test_pytorch_is_quiet():
    torch = importlib.util.find_spec("torch")
    if not torch:
        pytest.skip("PyTorch is not installed")
    report = cuwhy.report(Path(torch.origin).parent / "lib/libtorch_cuda.so", env=MACHINE_ENV)
    assert report.labels == [], report.text
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["runs"]
