"""Builds images with umoci.

TensorRT 8.2.1 and the cuBLAS patch 10.2.3 are not on PyPI or conda-forge, so stand-ins play them.
The TensorRT one asks the cuBLASLt that loads for its version, as the real one does.
"""

import subprocess

import releases
from real_support import SYSTEM
from support import cuwhy, images
from support.root import Root, require
from support.scenario import add_file

SYSTEM_LIB, TOOLKIT_LIB = "usr/lib/x86_64-linux-gnu", "usr/local/cuda-10.2/targets/x86_64-linux/lib"
ASSERTION = "int cublasLtGetProperty(int, int *); int build(void) { int patch; cublasLtGetProperty(2, &patch); return patch < 3; }"


class Build:
    def __init__(self, folder):
        require("umoci")
        self.folder, self.image = folder / "oci", f"{folder}/oci:app"
        self.umoci("init", "--layout", self.folder)
        self.umoci("new", "--image", self.image)

    def umoci(self, *arguments):
        subprocess.run(["umoci", *arguments], check=True, capture_output=True)

    def step(self, words, source):
        self.umoci(
            "insert",
            "--rootless",
            "--image",
            self.image,
            "--history.created_by",
            f"/bin/sh -c {words}",
            source,
            "/",
        )

    def configure(self, *settings):
        self.umoci("config", "--image", self.image, *settings)

    def outcomes(self, bundle, env):
        real = Root(images.unpack(self.folder, bundle), (), None).run(
            "/opt/TensorRT-8.2.1.8/bin/trtexec", env
        )
        return cuwhy.report(self.folder), real.returncode


def tensorrt_on_cuda_10_2(tmp_path):
    base = Root(tmp_path / "base", SYSTEM)
    for stem in ("libcublas", "libcublasLt"):
        base.place(f"{SYSTEM_LIB}/{stem}.so.10", releases.library("cuda-10_2", stem))
    base.ldconfig([f"/{SYSTEM_LIB}"])
    own = Root(tmp_path / "tensorrt", (), None)
    own.link("sdk", base / SYSTEM_LIB)
    needs = "sdk/libcublas.so.10 sdk/libcublasLt.so.10"
    add_file(
        own,
        "opt/TensorRT-8.2.1.8/lib/libnvinfer.so.8",
        {"version": "8.2.1", "needs": needs, "source": ASSERTION},
    )
    add_file(
        own,
        "opt/TensorRT-8.2.1.8/bin/trtexec",
        {
            "needs": "opt/TensorRT-8.2.1.8/lib/libnvinfer.so.8",
            "source": "int build(void);",
            "does": "return build();",
        },
    )
    (own / "sdk").unlink()
    build = Build(tmp_path)
    env = {"LD_LIBRARY_PATH": "/opt/TensorRT-8.2.1.8/lib"}
    build.step("apt-get install libcublas10", base.folder)
    build.step("tar xf TensorRT.tar.gz", own.folder)
    build.configure(
        "--config.env", f"LD_LIBRARY_PATH={env['LD_LIBRARY_PATH']}", "--config.cmd", "/bin/bash"
    )
    return build, env
