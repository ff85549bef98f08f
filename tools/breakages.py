"""Ways to break the real environments, shared by the tests and the benchmark."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import environments
import releases

Settings = dict[str, str]


@dataclass(frozen=True)
class Breakage:
    environment: str
    apply: Callable[[Path], Settings]  # changes the copy, and gives the variables to run under
    finding: str
    names: str  # a pattern for the words that name the cause
    code: str  # Python that shows the fault
    prints: str  # what that prints when broken
    options: list[str] = field(default_factory=list)


def _shadow(release: str, *stems: str) -> Callable[[Path], Settings]:
    return lambda _: {
        "LD_LIBRARY_PATH": ":".join(str(releases.library(release, stem).parent) for stem in stems)
    }


def _overwrite(other: str) -> Callable[[Path], Settings]:
    def apply(prefix: Path) -> Settings:
        environments.install_over(other, prefix)
        return {}

    return apply


def _remove(pattern: str) -> Callable[[Path], Settings]:
    def apply(prefix: Path) -> Settings:
        next(environments.site(prefix).glob(pattern)).unlink()
        return {}

    return apply


def _extension(abi: int) -> Callable[[Path], Settings]:
    def apply(prefix: Path) -> Settings:
        site = environments.site(prefix)
        source = '#include <c10/util/Exception.h>\nvoid f(int n) { TORCH_CHECK(n, "n is ", n); }\nextern "C" void *PyInit_ops() { return 0; }'
        flags = [
            f"-D_GLIBCXX_USE_CXX11_ABI={abi}",
            f"-I{site}/torch/include",
            f"-L{site}/torch/lib",
            "-lc10",
        ]
        subprocess.run(
            ["c++", "-std=c++17", "-shared", "-fPIC", "-xc++", "-", *flags, "-o", site / "ops.so"],
            input=source,
            text=True,
            check=True,
        )
        return {}

    return apply


MATCHING_EXTENSION = _extension(0)
OPEN_OPS = "import torch, ctypes, importlib.util as u; ctypes.CDLL(u.find_spec('ops').origin)"
OPEN_PROVIDER = (
    "import ctypes, onnxruntime as o; o.preload_dlls(); p = o.__path__[0] + '/capi/libonnxruntime_providers_';"
    "ctypes.CDLL(p + 'shared.so', ctypes.RTLD_GLOBAL);"
    # Its constructors need the host that ONNX Runtime sets, so ONNX Runtime must be the one to open it.
    "from onnxruntime.datasets import get_example;"
    "o.InferenceSession(get_example('sigmoid.onnx'), providers=['CUDAExecutionProvider'])"
)

BREAKAGES = {
    "an older nvJitLink shadows the wheel's": Breakage(
        "pytorch",
        _shadow("cuda-12_1", "libnvJitLink"),
        "error[library-version-mismatch]",
        "nvJitLink",
        "import torch",
        "undefined symbol: __nvJitLinkComplete_12_4",
    ),
    "cuDNN for CUDA 11 overwrote the one for 12": Breakage(
        "pytorch",
        _overwrite("cudnn-for-cuda-11"),
        "error[library-mixed-releases]",
        "cudnn.cu11",
        "import torch, ctypes; print(ctypes.CDLL('libcudnn.so.9').cudnnGetCudartVersion() // 1000, 'is its CUDA')",
        "11 is its CUDA",
    ),
    "a wheel's library was removed": Breakage(
        "pytorch",
        _remove("nvidia/cuda_cupti/lib/libcupti.so.12"),
        "error[library-missing]",
        r"libcupti\.so",
        "import torch",
        "libcupti.so.12: cannot open",
    ),
    "torchvision is for another PyTorch": Breakage(
        "pytorch",
        _overwrite("torchvision-for-2_6"),
        "error[abi-mismatch]",
        "torchvision.*(another|incompatible|mismatch|requires)",
        "import torchvision",
        "operator torchvision::nms does not exist",
    ),
    "an extension has the other C++ ABI": Breakage(
        "pytorch",
        _extension(1),
        "error[abi-mismatch]",
        r"C\+\+.*ABI|CXX11_ABI",
        OPEN_OPS,
        "undefined symbol",
    ),
    "PyTorch has no kernels for the GPU": Breakage(
        "pytorch",
        lambda _: {},
        "error[no-kernel-image]",
        "sm_120",
        "import torch; print('has', 'sm_120' in torch._C._cuda_getArchFlags())",
        "has False",
        ["--gpu=sm_120", "--driver=580.95.05"],
    ),
    "PyTorch is a build without CUDA": Breakage(
        "pytorch-cpu",
        lambda _: {},
        "warning[cpu-only-build]",
        "without CUDA|CPU.only",
        "import torch; torch.ones(1).cuda()",
        "not compiled with CUDA",
        ["--gpu=A100", "--driver=580.95.05"],
    ),
    "CuPy's cuFFT was removed": Breakage(
        "cupy",
        _remove("nvidia/cufft/lib/libcufft.so.11"),
        "error[library-missing]",
        r"libcufft\.so",
        "from cupy.cuda import cufft",
        "libcufft.so.11",
    ),
    "ONNX Runtime's cuBLAS was removed": Breakage(
        "onnxruntime",
        _remove("nvidia/cublas/lib/libcublasLt.so.12"),
        "error[library-missing]",
        r"libcublasLt\.so",
        OPEN_PROVIDER,
        "libcublasLt.so.12: cannot open",
    ),
    "the CPU wheel overwrote onnxruntime-gpu": Breakage(
        "onnxruntime",
        _overwrite("onnxruntime-cpu"),
        "error[cpu-only-build]",
        "onnxruntime.*(overwrit|conflict)",
        "import onnxruntime as o; print('has', 'CUDAExecutionProvider' in o.get_available_providers())",
        "has False",
    ),
    "TensorRT's cuDNN was removed": Breakage(
        "tensorrt",
        _remove("nvidia/cudnn/lib/libcudnn.so.8"),
        "error[library-missing]",
        r"libcudnn\.so",
        "import tensorrt",
        "libcudnn.so.8: cannot open",
    ),
}
