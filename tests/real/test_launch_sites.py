"""The line that launches a kernel, in what the real nvcc makes, with its static runtime."""

import subprocess

import pytest
import releases
from support import sites
from support.sites import marked, next_site, place, waiting

# The runtime starts the driver at its first call. The wrappers keep that for the launch itself.
SOURCE = """
#include <cstdlib>
#include <cub/util_device.cuh>
extern "C" {
int __wrap___cudaPushCallConfiguration() { return 0; }
int __wrap___cudaPopCallConfiguration() { return 0; }
int __wrap___cudaGetKernel() { return 0; }
}
volatile int after;
namespace space { template <class T> __global__ void of_type(T *p) { *p = 1; } }
namespace { __global__ void unnamed(float *p) { *p = 1; } }
__global__ void plain(float *p) { *p = 1; }
extern "C" __global__ void unmangled(float *p) { *p = 1; }
__global__ void elsewhere(float *p);
static inline __attribute__((always_inline)) void helper(float *p) {
    plain<<<1, 1>>>(p); // at inlined
}
__attribute__((noinline)) void launch(int which, float *p) {
    if (which == 0) helper(p);
    if (which == 1) space::of_type<<<1, 1>>>(p); // at template
    if (which == 2) unnamed<<<1, 1>>>(p); // at unnamed
    if (which == 3) unmangled<<<1, 1>>>(p); // at unmangled
    if (which == 4) elsewhere<<<1, 1>>>(p); // at elsewhere
    if (which == 5) cudaLaunchKernel(plain, 1, 1, (void **)&p); // at call
    if (which == 6) after = cub::CurrentDevice(); // at cub
    after = 1;
}
int main(int, char **words) { launch(atoi(words[1]), nullptr); return after; }
"""
MARKS = ["inlined", "template", "unnamed", "unmangled", "elsewhere", "call", "cub"]
WRAPPED = ["__cudaPushCallConfiguration", "__cudaPopCallConfiguration", "__cudaGetKernel"]


@pytest.mark.parametrize("flags", ["-g", "-O2 -g", "", "-O2"])
@pytest.mark.parametrize("nvcc", ["nvcc-12_9", "nvcc-13_2"])
def test_the_launching_line(tmp_path, nvcc, flags):
    source = tmp_path / "app.cu"
    source.write_text(SOURCE)
    (tmp_path / "other.cu").write_text("__global__ void elsewhere(float *p) { *p = 2; }\n")
    wraps = [f"-Xlinker=--wrap={name}" for name in WRAPPED]
    command = [*releases.nvcc(nvcc), *flags.split(), *wraps, "app.cu", "other.cu", "-o", "app"]
    subprocess.run(command, cwd=tmp_path, check=True)
    env = {"LD_LIBRARY_PATH": str(sites.driver(tmp_path / "driver").parent)}
    found, expected = {}, {}
    for which, mark in enumerate(MARKS):
        with waiting(tmp_path / "app", str(which), env=env) as process:
            site = next_site(process)
        assert site["library"] == str(tmp_path / "app")
        found[mark] = place(site)
        expected[mark] = (None, None, "launch")
        if "-g" in flags:
            expected[mark] = (*marked(source, mark), "helper" if mark == "inlined" else "launch")
    assert found == expected
