"""A fix among many toolkits and environments of real libraries, where only the last will do."""

import os
import subprocess
from pathlib import Path

import releases
from measure import median_seconds, peak_megabytes

PROGRAM = """
    int cudaGetDriverEntryPointByVersion(), cublasCreate_v2(), cusparseCreate();
    int main(int count, char **words) {
        return count > 1 && cudaGetDriverEntryPointByVersion() + cublasCreate_v2() + cusparseCreate();
    }
"""
STEMS = ["libcudart", "libcublas", "libcublasLt", "libcusparse", "libnvJitLink"]
GOAL_SECONDS = 1


def _install(folder: Path, release: str, strangers: int) -> None:
    """The runtime is copied, so that no two folders hold the same set of files."""
    folder.mkdir(parents=True)
    for stem in STEMS:
        source, path = releases.library(release, stem), folder / f"{stem}.so.12"
        if stem == "libcudart":
            path.write_bytes(source.read_bytes())
        else:
            os.link(source, path)
    for number in range(strangers):
        (folder / f"libother{number}.so.1").touch()


def bench_fix(cuwhy: Path, scratch: Path) -> list[bool]:
    toolkits = [scratch / f"spack/opt/spack/linux/cuda-12.{n}/lib64" for n in range(20)]
    environments = [scratch / f"miniconda3/envs/e{n:02}/lib" for n in range(50)]
    for number, folder in enumerate(toolkits + environments[:-1]):
        _install(folder, ["cuda-12_1", "cuda-12_4"][number % 2], 500 * (folder in environments))
    _install(environments[-1], "cuda-12_9", 500)
    app = scratch / "app"
    libraries = [environments[-1] / f"{stem}.so.12" for stem in STEMS]
    subprocess.run(
        ["cc", "-xc", "-", "-xnone", "-o", app, *libraries], input=PROGRAM, text=True, check=True
    )
    results = []
    for title, path in (("stale libraries", toolkits[0]), ("missing libraries", scratch)):
        settings = [f"--env=HOME={scratch}", f"--env=LD_LIBRARY_PATH={path}"]
        command = [
            str(cuwhy),
            "fix",
            "--shell",
            "--driver=575.57.08",
            "--gpu=H100",
            *settings,
            str(app),
        ]
        fix = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        seconds = median_seconds(command, 5)
        results.append(str(environments[-1]) in fix and seconds < GOAL_SECONDS)
        print(
            f"a fix for {title} among 20 toolkits and 50 environments: {seconds:.2f} s in "
            f"{peak_megabytes(command):.0f} MB (goal: 1 s): {'met' if results[-1] else 'MISSED'}"
        )
    return results
