"""Real Python and conda environments, healthy and then broken, with the real import as the oracle."""

import re
import subprocess

import breakages
import environments
import pytest
import releases
from support import cuwhy

IMPORTS = {
    "pytorch": "import torch, torchvision, torchaudio",
    "pytorch-cpu": "import torch",
    "cupy": "import cupy; from cupy.cuda import cufft, jitify; from cupy_backends.cuda.libs import nvrtc; nvrtc.getVersion()",
    "onnxruntime": "import onnxruntime; onnxruntime.preload_dlls()",
    "tensorrt": "import tensorrt",
}


def run_python(prefix, code, env=None):
    """-B, since the files are hard links into the cache."""
    return subprocess.run(
        [prefix / "bin/python", "-B", "-c", code],
        env=env or {},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


@pytest.mark.parametrize("name", IMPORTS)
def test_a_healthy_environment_is_quiet_and_loads_what_was_predicted(name):
    prefix = environments.folder(name)
    report = cuwhy.report(prefix)
    assert report.alarms == [], report.text
    real = run_python(prefix, f"{IMPORTS[name]}; print(open('/proc/self/maps').read())")
    assert real.returncode == 0, real.stdout
    mapped = {path.rpartition("/")[2]: path for path in re.findall(r"/\S+\.so\S*", real.stdout)}
    predicted = [
        item["real_path"] for item in report["objects"] if item["component"] and item["real_path"]
    ]
    compared = [path for path in predicted if path.rpartition("/")[2] in mapped]
    assert set(compared) <= set(mapped.values())
    assert bool(compared) == (name != "pytorch-cpu")


@pytest.mark.parametrize("title", breakages.BREAKAGES)
def test_a_broken_environment(tmp_path, title):
    breakage = breakages.BREAKAGES[title]
    prefix = environments.clone(breakage.environment, tmp_path / "env")
    if not breakage.options:
        assert breakage.prints not in run_python(prefix, breakage.code).stdout
    env = breakage.apply(prefix)
    report = cuwhy.report(prefix, *breakage.options, env=env)
    assert breakage.prints in run_python(prefix, breakage.code, env).stdout
    assert report.alarms == [breakage.finding], report.text
    assert re.search(breakage.names, report.text)

    if "LD_LIBRARY_PATH" in env or report.proven:
        env = cuwhy.changed(env, report.proven["env"])
        assert run_python(prefix, breakage.code, env).returncode == 0


def test_an_extension_that_needs_import_torch_first(tmp_path):
    prefix = environments.clone("pytorch", tmp_path / "env")
    breakages.MATCHING_EXTENSION(prefix)
    assert "libc10.so: cannot open" in run_python(prefix, "import ops").stdout
    assert run_python(prefix, breakages.OPEN_OPS).returncode == 0
    assert cuwhy.report(prefix).alarms == []


@pytest.mark.parametrize(
    ("driver", "alarms"), [("525.60.13", []), ("470.82.01", ["error[driver-too-old]"])]
)
def test_the_driver_that_pytorch_needs(driver, alarms):
    assert (
        cuwhy.report(environments.folder("pytorch"), "--driver", driver, "--gpu=A100").alarms
        == alarms
    )


def test_origins():
    assert (
        cuwhy.report(environments.folder("pytorch")).object("libcublas.so.12")["package"]
        == "pip:nvidia-cublas-cu12"
    )
    assert (
        cuwhy.report(environments.folder("gromacs")).object("libcufft.so.11")["package"]
        == "conda:libcufft"
    )


def run_gromacs(prefix):
    return subprocess.run(
        [prefix / "bin.SSE2/gmx", "--version"], env={}, capture_output=True, text=True, check=False
    )


def test_gromacs_is_healthy():
    prefix = environments.folder("gromacs")
    assert re.search(r"GPU support: +CUDA", run_gromacs(prefix).stdout)
    assert cuwhy.report(prefix).alarms == []
    assert cuwhy.report(prefix, "--gpu=A100", "--driver=550.54.15").alarms == []
    assert (
        cuwhy.report(env={"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:/usr/bin"}).alarms
        == []
    )


def test_gromacs_without_cufft(tmp_path):
    prefix = environments.clone("gromacs", tmp_path / "env")
    for path in prefix.glob("**/libcufft.so.11*"):
        path.unlink()
    assert "libcufft.so.11: cannot open" in run_gromacs(prefix).stderr
    assert cuwhy.report(prefix).alarms == ["error[library-missing]"]


def test_gromacs_on_a_driver_too_old():
    assert cuwhy.report(environments.folder("gromacs"), "--driver=470.82.01").alarms == [
        "error[driver-too-old]"
    ]


def test_a_real_wheel(tmp_path):
    site = environments.site(environments.folder("torchvision-for-2_6"))
    wheel = tmp_path / "torchvision-0.21.0-cp311-cp311-manylinux1_x86_64.whl"
    subprocess.run(
        [site.parents[2] / "bin/python", "-m", "zipfile", "-c", wheel, *site.glob("torchvision*")],
        check=True,
    )
    assert cuwhy.report(wheel, "--gpu=A100").alarms == []
    assert "_C.so has no code for" in cuwhy.report(wheel, "--gpu=sm_35").text


@pytest.mark.parametrize("name", ["nvcc-12_9", "cuda-13_0", "cudnn-9_19"])
def test_a_real_install_tree(name):
    assert cuwhy.report(releases.folder(name)).alarms == []
