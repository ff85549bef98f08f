"""Regenerates data/generated/statuses.tsv: names and numbers from real headers, texts from real libraries."""

import ctypes
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import releases
from packages import Package, cache_folder, unpack
from tables import write_rows


@dataclass
class Api:
    name: str
    package: str
    header: str
    names: str
    texts: tuple[str, str, str] | None = None  # a release set, a library and its function


RUNTIME, DRIVER = r"cudaError[A-Z]\w+", r"CUDA_ERROR_\w+"
APIS = [
    Api(
        "cuda",
        "pip:nvidia-cuda-runtime=13.5.76",
        "driver_types.h",
        RUNTIME,
        ("cuda-newest", "libcudart", "cudaGetErrorString"),
    ),
    Api(
        "cuda",
        "pip:nvidia-cuda-runtime=13.5.76",
        "cuda.h",
        DRIVER,
        ("driver-595", "libcuda", "cuGetErrorString"),
    ),
    Api(
        "cuda",
        "pip:nvidia-cuda-runtime-cu11=11.8.89",
        "driver_types.h",
        RUNTIME,
        ("cuda-10_2", "libcudart", "cudaGetErrorString"),
    ),
    Api(
        "cublas",
        "pip:nvidia-cublas=13.1.0.3",
        "cublas_api.h",
        r"CUBLAS_STATUS_\w+",
        ("cuda-13_0", "libcublas", "cublasGetStatusString"),
    ),
    Api("cudnn", "pip:nvidia-cudnn-cu13=9.19.0.56", "cudnn_graph.h", r"CUDNN_STATUS_\w+"),
    Api("cudnn", "pip:nvidia-cudnn-cu12=8.9.7.29", "cudnn_ops_infer.h", r"CUDNN_STATUS_\w+"),
    Api("cusolver", "pip:nvidia-cusolver=12.0.4.66", "cusolver_common.h", r"CUSOLVER_STATUS_\w+"),
    Api("cusparse", "pip:nvidia-cusparse=12.6.3.3", "cusparse.h", r"CUSPARSE_STATUS_\w+"),
    Api(
        "cufft",
        "pip:nvidia-cufft=12.0.0.61",
        "cufft.h",
        r"CUFFT_(?!R2C|C2R|C2C|D2Z|Z2D|Z2Z|COMPAT)\w+",
    ),
    Api("curand", "pip:nvidia-curand=10.4.0.35", "curand.h", r"CURAND_STATUS_\w+"),
    Api("nvrtc", "pip:nvidia-cuda-nvrtc=13.0.88", "nvrtc.h", r"NVRTC_ERROR_\w+"),
    Api(
        "nccl",
        "pip:nvidia-nccl-cu13=2.28.9",
        "nccl.h",
        r"nccl(?:\w+Error|Invalid\w+)",
        ("nccl-2_28", "libnccl", "ncclGetErrorString"),
    ),
    Api("nvml", "conda:cuda-nvml-dev=12.9.79", "nvml.h", r"NVML_ERROR_\w+"),
]


def text_reader(api: Api) -> Callable[[int], str]:
    if not api.texts:
        return lambda _: ""
    function = ctypes.CDLL(str(releases.library(*api.texts[:2])))[api.texts[2]]
    function.restype = ctypes.c_char_p if api.texts[1] != "libcuda" else ctypes.c_int

    def read(code: int) -> str:
        out = ctypes.c_char_p()
        result = function(code, ctypes.byref(out))
        text = (result if isinstance(result, bytes) else out.value or b"").decode()
        return (
            ""
            if text == "unrecognized error code"
            else re.split(r" \((?:run with|e\.g)| - please|\. ", text)[0].rstrip(".")
        )

    return read


def rows(api: Api) -> Iterator[tuple[str, ...]]:
    package = Package.parse(api.package)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        unpack(package, [f"*/{api.header}"], Path(scratch) / "files")
        header = next(Path(scratch).rglob(api.header)).read_text(errors="replace")
    read_text = text_reader(api)
    for name, number in re.findall(rf"\b({api.names})\s*=\s*(0x[\dA-Fa-f]+|\d+)\b", header):
        if int(number, 0):
            yield (
                api.name,
                str(int(number, 0)),
                name,
                read_text(int(number, 0)),
                f"{package.name} {package.version}",
            )


def main() -> None:
    unique: dict[tuple[str, ...], tuple[str, ...]] = {}
    for row in (row for api in APIS for row in rows(api)):
        if row[3] or not any(key[:3] == row[:3] for key in unique):
            unique.setdefault(row[:4], row)
    write_rows(
        "statuses",
        ["api", "code", "name", "message", "source"],
        unique.values(),
    )


if __name__ == "__main__":
    main()
