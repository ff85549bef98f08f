"""Regenerates data/generated/known-variables.tsv from the real packages that the tests use."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import environments
import releases
from tables import write_rows

PREFIXES = rb"(?:CUDA|CUBLAS(?:LT|MP)?|CUDNN|CUFFT|CUSOLVER(?:DN|MP)?|CUSPARSE|NCCL|NVSHMEM|NVIDIA)"
NAME = re.compile(rb"\0(" + PREFIXES + rb"_[A-Z0-9_]*[A-Z0-9])(?=\0)")
# The names of statuses, attributes and other constants look the same.
CONSTANT = re.compile(r"_(ERROR|STATUS|ATTR|TYPE|BACKEND|MATMUL|ARRAY|R|C)_")
FILES = {
    "driver-595": ["libcuda"],
    "nccl-2_7": ["libnccl"],
    "nccl-2_28": ["libnccl"],
    "cuda-newest": ["libnccl", "libcublas", "libcublasLt", "libcusolver", "libcudart"],
    "distributed-newest": ["libcusolverMp", "libcublasmp", "libnvshmem_host"],
}
# Names that are put together at run time, or that other tools read.
DOCUMENTED = {
    'NVIDIA\'s manuals of each library, "Logging"': [
        f"{library}_LOG_{part}"
        for library in ("CUSOLVERMP", "CUBLASMP", "CUBLASLT", "CUSOLVERDN", "CUSPARSE", "CAL")
        for part in ("LEVEL", "MASK", "FILE")
    ],
    "the manuals of cuBLAS, cuDNN and cuSolverMp": [
        "CUBLAS_WORKSPACE_CONFIG",
        "CUDNN_LOGLEVEL_DBG",
        "CUDNN_LOGDEST_DBG",
        "UCC_TL_NCCL_LAZY_INIT",
    ],
    "NVIDIA's container toolkit manual": [
        "NVIDIA_VISIBLE_DEVICES",
        "NVIDIA_DRIVER_CAPABILITIES",
        "NVIDIA_DISABLE_REQUIRE",
        "NVIDIA_REQUIRE_CUDA",
    ],
    "CMake's FindCUDAToolkit manual; PyTorch's build; NVIDIA's container images": [
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_VERSION",
        "CUDNN_VERSION",
        "NCCL_VERSION",
        "CUBLAS_VERSION",
    ],
}


def in_libraries() -> Iterator[tuple[str, str]]:
    for name, stems in FILES.items():
        for stem in stems:
            for found in NAME.findall(releases.library(name, stem).read_bytes()):
                if not CONSTANT.search(found.decode()) or found.startswith(b"NCCL"):
                    yield found.decode(), f"{stem} of {name}"


def in_listing(program: Path, flags: str, source: str) -> Iterator[tuple[str, str]]:
    listing = subprocess.run([program, flags], capture_output=True, text=True, check=False).stdout
    for name in re.findall(r"\bUC[XC]_[A-Z0-9_]*[A-Z0-9]", listing):
        yield name, source


def main() -> None:
    found = [(name, source) for source, names in DOCUMENTED.items() for name in names]
    found += in_libraries()
    for name in ("openmpi-5", "ucx-1_15"):
        found += in_listing(environments.folder(name) / "bin/ucx_info", "-f", f"ucx_info of {name}")
    ucc = environments.folder("openmpi-5") / "bin/ucc_info"
    found += in_listing(ucc, "-caf", "ucc_info of openmpi-5")
    write_rows(
        "known-variables",
        ["name", "source"],
        sorted(dict(reversed(found)).items()),
    )


if __name__ == "__main__":
    main()
