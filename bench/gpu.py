"""On a GPU machine, with its Python environment active: cuwhy beside nvidia-smi and collect_env."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence


def measure(command: Sequence[str], runs: int, env: dict[str, str]) -> tuple[float, float]:
    """The median seconds, and the peak megabytes."""
    times, peak = [], 0
    for _ in range(runs + 1):
        start = time.monotonic()
        child = subprocess.Popen(
            command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        peak = max(peak, os.wait4(child.pid, 0)[2].ru_maxrss)
        times.append(time.monotonic() - start)
    return statistics.median(times[1:]), peak / 1024


def compare(ours: Sequence[str], theirs: Sequence[str], goal: float, env: dict[str, str]) -> bool:
    (our_time, memory), (their_time, _) = measure(ours, 15, env), measure(theirs, 5, env)
    met = their_time / our_time >= goal and memory <= 128
    print(
        f"{' '.join(ours)}: {our_time * 1000:.0f} ms in {memory:.0f} MB; {' '.join(theirs)}: {their_time * 1000:.0f} ms: "
        f"{their_time / our_time:.1f} times as fast (goal: {goal:g}, in 128 MB): {'met' if met else 'MISSED'}"
    )
    return met


def main() -> int:
    cuwhy, env = sys.argv[1], dict(os.environ)
    subprocess.run(
        ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True
    )
    plain = {
        name: value for name, value in env.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")
    }
    plain["PATH"] = ":".join(
        folder for folder in env["PATH"].split(":") if not folder.startswith(sys.prefix)
    )
    results = [
        compare([cuwhy, sys.prefix], [sys.executable, "-m", "torch.utils.collect_env"], 20, env),
        compare([cuwhy], ["nvidia-smi"], 1, plain),
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
