"""`cuwhy verify` on a real GPU, with the toolkit's libraries and those of the Python environment."""

import importlib.util
import lzma
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import cuwhy, planted

BUNDLE = Path(cuwhy.BINARY).with_name("gpu")
ENV = dict(os.environ)
TOOLKIT = {
    name: value for name, value in ENV.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")
}
TOOLKIT["PATH"] = ":".join(
    item for item in ENV["PATH"].split(":") if not item.startswith(sys.prefix)
)
SEEDS = int(os.environ.get("SEEDS", "100"))

pytestmark = pytest.mark.skipif(not cuwhy.report(env=ENV)["gpus"], reason="it needs a GPU")


def verify(*arguments, env=TOOLKIT, keep=None):
    kept = os.environ.get("CUWHY_KEEP_RUNS")
    saving = [f"--snapshot={kept}/verify-{keep}.json", "--redact"] if kept and keep else []
    return cuwhy.report("verify", *arguments, *saving, env=env)


def cublas_path():
    return cuwhy.report(BUNDLE / "sgemm", env=ENV).object("libcublas.so.13")["path"]


@pytest.mark.parametrize("target", ["toolkit", "pytorch"])
def test_no_false_alarm_over_many_seeds(target):
    torch = importlib.util.find_spec("torch")
    if target == "pytorch" and not torch:
        pytest.skip("torch is not installed")
    arguments = [Path(torch.origin).parent] if target == "pytorch" else []

    def run(seed):
        return verify(*arguments, f"--seed={seed}", keep=target if seed == 1 else None)

    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(run, range(1, SEEDS + 1)))
    for report in reports:
        tests = report["verification"]["tests"]
        assert (report.status, report.alarms) == (0, []), report.text
        assert {test["result"] for test in tests} == {"passed"}, report.text
        assert {"cublas", "cublaslt", "cusolver", "cufft", "cusparse", "nvrtc"} <= {
            test["layer"] for test in tests
        }
    tests = [
        test for report in reports for test in report["verification"]["tests"] if test["allowed"]
    ]
    nearest = max(tests, key=lambda test: test["error"] / test["allowed"])
    print(f"{target}: {SEEDS} seeds; nearest to its bound: {nearest}")


def test_mixed_cublas_is_placed_in_the_library(tmp_path):
    (tmp_path / "libcublas.so.13").write_bytes(
        lzma.decompress((BUNDLE / "libcublas-13.3.xz").read_bytes())
    )
    env = ENV | {"LD_LIBRARY_PATH": f"{tmp_path}:{ENV.get('LD_LIBRARY_PATH', '')}"}
    report = verify(BUNDLE / "sgemm", env=env, keep="mixed-cublas")
    assert report.alarms == ["error[library-mixed-releases]", planted.FAILED], report.text
    assert report["findings"][1]["at_fault"] == "library"


@pytest.mark.parametrize("fault", planted.FAULTS)
def test_a_planted_fault_is_caught_and_placed(fault):
    flags = cuwhy.settings(
        {"LD_PRELOAD": BUNDLE / "libfaults.so", "FAULT": fault, "REAL": cublas_path()}
    )
    planted.check(fault, lambda *more: verify(BUNDLE / "sgemm", *flags, *more, keep=fault))


def test_the_soak_checks_every_product():
    assert verify(BUNDLE / "sgemm", "--for=1").alarms == []
    flags = cuwhy.settings(
        {"LD_PRELOAD": BUNDLE / "libfaults.so", "FAULT": "soak", "REAL": cublas_path()}
    )
    report = verify(BUNDLE / "sgemm", "--for=1", *flags, keep="soak")
    assert report.alarms == [planted.WRONG]
    assert "products were wrong" in report.text


def test_a_full_gpu_is_not_checked():
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    hog = "import torch; free = torch.cuda.mem_get_info()[0]; held = torch.empty(free - 2**30, dtype=torch.uint8, device='cuda'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hog], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        done = cuwhy.run("verify", env=TOOLKIT)
        child.communicate(b"\n")
    assert (done.returncode, "error[" in done.stdout) == (2, False)
    assert "busy or full" in done.stdout
