"""This machine's own compilers are asked what they are; a root's never are."""

import subprocess

from support import cuwhy
from support.root import Root


def script(root, name, text):
    root.write(name, f"#!/bin/sh\n{text}\n")
    (root / name).chmod(0o755)


def test_the_real_compiler():
    version = subprocess.check_output(["/usr/bin/gcc", "-dumpfullversion"], text=True).strip()
    assert cuwhy.report(env={"PATH": "/usr/bin"})["compiler"]["version"] == version


def test_only_the_compiler_is_run_and_only_here(tmp_path):
    root = Root(tmp_path)
    script(root, "bin/gcc", f"echo > {tmp_path}/gcc-ran; echo 'gcc (Spack GCC) 14.2.0'")
    script(
        root, "bin/nvcc", f"echo > {tmp_path}/nvcc-ran; echo Cuda compilation tools, release 12.4"
    )
    assert cuwhy.report("--root", tmp_path, "--env=PATH=/bin").labels == []
    assert list(tmp_path.glob("*-ran")) == []
    assert cuwhy.report(env={"PATH": f"{tmp_path}/bin"}).labels == [
        "error[host-compiler-unsupported]"
    ]
    assert list(tmp_path.glob("*-ran")) == [tmp_path / "gcc-ran"]
