"""Objects, archives and toolkits, with the real nvcc and linker as the oracle."""

import os
import shlex
import subprocess

import environments
import pytest
import releases
from real_support import nvcc
from support import cuwhy

CALLER = "extern __device__ int twice(int);\n__global__ void k(int *p) { *p = twice(*p); }\nint main() { k<<<1, 1>>>(0); }"
DRIVER_USER = "#include <cuda.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); return cuStreamSynchronize(0); }"


def cuda_home(folder):
    (folder / "lib64/stubs").mkdir(parents=True)
    (folder / "lib64/libcudart.so").symlink_to(releases.library("nvcc-12_9", "libcudart"))
    (folder / "lib64/stubs/libcuda.so").symlink_to(releases.library("stubs", "libcuda"))
    return {**os.environ, "CUDA_HOME": str(folder)}


def link(words, folder, env):
    return subprocess.run(
        f"cc {words} -o app",
        shell=True,
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_flags_for_an_archive_link_it(tmp_path):
    nvcc("nvcc-12_9", tmp_path / "a.o", "-c", source=DRIVER_USER)
    subprocess.run(["ar", "rcs", "libgpu.a", "a.o"], cwd=tmp_path, check=True)
    env = cuda_home(tmp_path)
    report = cuwhy.report(tmp_path / "libgpu.a")
    assert report.labels == ["note[link-missing-library]"]
    words = report["findings"][0]["fixes"][0]["command"]
    assert link(words, tmp_path, env).returncode == 0
    assert (
        "undefined reference to `cuStreamSynchronize'"
        in link(words.replace("-lcuda ", " ").removesuffix("-lcuda"), tmp_path, env).stderr
    )


def test_relocatable_code_needs_the_device_link(tmp_path):
    nvcc("nvcc-12_9", tmp_path / "a.o", "-dc", "-arch=sm_80", source=CALLER)
    nvcc(
        "nvcc-12_9",
        tmp_path / "b.o",
        "-dc",
        "-arch=sm_80",
        source="__device__ int twice(int n) { return 2 * n; }",
    )
    subprocess.run(["ar", "rcs", "libgpu.a", "a.o", "b.o"], cwd=tmp_path, check=True)
    env = cuda_home(tmp_path)
    report = cuwhy.report(tmp_path / "libgpu.a", "--gpu=A100")
    assert report.labels == ["note[link-missing-library]", "note[link-device-code]"]
    words, device_link = (finding["fixes"][0]["command"] for finding in report["findings"])
    assert "__cudaRegisterLinkedBinary" in link(words, tmp_path, env).stderr

    subprocess.run(
        [*releases.nvcc("nvcc-12_9"), *shlex.split(device_link)[1:]], cwd=tmp_path, check=True
    )
    subprocess.run(["ar", "rcs", "libgpu.a", "device_link.o"], cwd=tmp_path, check=True)
    assert link(words, tmp_path, env).returncode == 0
    assert cuwhy.report(tmp_path / "libgpu.a").labels == ["note[link-missing-library]"]


def compile_under(env, folder, *flags):
    (folder / "a.cu").write_text("__global__ void k() {}")
    command = [*releases.nvcc("nvcc-12_9"), "-c", "a.cu", *flags]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def test_a_compiler_too_new_and_the_one_that_fits(tmp_path):
    newer = environments.folder("gcc-15") / "bin"
    env = {"PATH": f"{releases.program('nvcc-12_9', 'nvcc').parent}:{newer}:/usr/bin"}
    report = cuwhy.report(env=env)
    assert report.alarms == ["error[host-compiler-unsupported]"]
    assert "unsupported GNU version" in compile_under(env, tmp_path).stderr
    env |= report["findings"][0]["fixes"][0]["env"]
    assert compile_under(env, tmp_path).returncode == 0
    assert cuwhy.report(env=env).alarms == []


@pytest.mark.parametrize(
    ("name", "sm"), [("nvcc-12_9", 70), ("nvcc-13_2", 70), ("nvcc-12_9", 110), ("nvcc-13_2", 110)]
)
def test_which_gpus_a_toolkit_can_target(name, sm):
    program = releases.program(name, "nvcc")
    known = subprocess.check_output([program, "--list-gpu-code"], text=True).split()
    report = cuwhy.report(f"--gpu=sm_{sm}", env={"PATH": f"{program.parent}:/usr/bin"})
    assert ("cannot build for" in report.text) == (f"sm_{sm}" not in known)
    assert report["toolkits"][0]["version"] == name[5:].replace("_", ".")
