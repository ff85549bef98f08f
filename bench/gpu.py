"""On a GPU machine, with its Python environment active: the figures that need a GPU."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path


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


def overhead(
    title: str, cuwhy: str, command: Sequence[str], rounds: int, prints_time: bool = False
) -> bool:
    """Plain and traced runs take turns, so that a drift of the machine meets both."""

    def seconds(prefix: Sequence[str]) -> float:
        start = time.monotonic()
        output = subprocess.check_output([*prefix, *command])
        return float(output) if prints_time else time.monotonic() - start

    pairs = [
        (seconds([]), seconds([cuwhy, "run", "-o", "/dev/null", "--"])) for _ in range(rounds + 1)
    ][1:]
    plain, traced = (statistics.median(column) for column in zip(*pairs, strict=True))
    added: float = 100 * (traced / plain - 1)
    print(
        f"{title}: {plain:.3f} s, and {traced:.3f} s under run: {added:+.1f}% (goal: 2%): {'met' if added <= 2 else 'MISSED'}"
    )
    return added <= 2


def default_verify(title: str, command: Sequence[str], env: dict[str, str]) -> bool:
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    seconds = measure(command, 3, env)[0]
    print(f"verify of {title}: {seconds:.2f} s (goal: 5 s): {'met' if seconds <= 5 else 'MISSED'}")
    return seconds <= 5


def soak(cuwhy: str, bundle: str) -> list[bool]:
    report = subprocess.check_output(
        [cuwhy, "verify", f"{bundle}/gemm-loop", "--for=9", "--format=json"]
    )
    results = []
    for rate in json.loads(report)["verification"]["soak"][:3]:
        side, _, depth = map(str, rate["size"])
        bare = float(
            subprocess.check_output([f"{bundle}/gemm-loop", rate["type"], side, depth, "3"])
        )
        share = rate["gigaflops"] / bare
        results.append(share >= 0.9)
        print(
            f"soak, {rate['type']}: {rate['gigaflops']} GFLOP/s, and {bare:.0f} in a bare loop: {share:.1%} (goal: 90%): {'met' if results[-1] else 'MISSED'}"
        )
    return results


def rates(cuwhy: str, bundle: str) -> list[bool]:
    lines = subprocess.check_output([f"{bundle}/bandwidth"], text=True).splitlines()
    bare = {name: float(rate) for name, rate in map(str.split, lines)}
    bare["gemm"] = float(
        subprocess.check_output([f"{bundle}/gemm-loop", "FP32", "2048", "2048", "1"])
    )
    report = subprocess.check_output(
        [cuwhy, "verify", f"{bundle}/gemm-loop", "--device=0", "--format=json"]
    )
    results = []
    for ours in json.loads(report)["verification"]["measurements"]:
        share = ours["rate"] / bare[ours["what"]]
        results.append(abs(share - 1) <= 0.1)
        print(
            f"{ours['what']}: {ours['rate']:.1f}, and {bare[ours['what']]:.1f} in a plain loop: {share:.1%} (goal: within 10%): {'met' if results[-1] else 'MISSED'}"
        )
    return results


def training(cuwhy: str) -> bool:
    """Whole runs, from Python's start to cuwhy's report, in turns."""
    train = [sys.executable, str(Path(__file__).resolve().parents[1] / "tests/gpu/own/gpt.py")]

    def seconds(*prefix: str) -> float:
        start = time.monotonic()
        subprocess.run([*prefix, *train, "200"], check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - start

    # This one also brings the libraries into the page cache.
    parameters = int(subprocess.check_output([*train, "1"]))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        verify = [cuwhy, "verify", "--format=json", "-o", str(report), "--"]
        pairs = [(seconds(), seconds(*verify))]
        if sum(pairs[0]) < 28:  # the part has 70 seconds
            pairs.append((seconds(), seconds(*verify)))
        kernels = json.loads(report.read_text())["kernels"]
    plain, verified = (statistics.mean(column) for column in zip(*pairs, strict=True))
    met: bool = verified / plain <= 1.5 and bool(kernels["checked"])
    print(
        f"200 training steps, {parameters / 1e6:.0f} million parameters: {plain:.1f} s, and {verified:.1f} s under verify, "
        f"which replayed {kernels['checked_launches']} of {kernels['launches']} launches, checked {len(kernels['checked'])} kernels and skipped {len(kernels['skipped'])}: "
        f"{verified / plain:.2f} times as long (goal: 1.5): {'met' if met else 'MISSED'}"
    )
    return met


def plain_check(cuwhy: str, env: dict[str, str]) -> bool:
    (seconds, memory), (smi, _) = measure([cuwhy], 15, env), measure(["nvidia-smi", "-q"], 5, env)
    print(
        f"plain cuwhy: {seconds * 1000:.0f} ms in {memory:.0f} MB; nvidia-smi -q: {smi * 1000:.0f} ms (goal: 300 ms): {'met' if seconds < 0.3 else 'MISSED'}"
    )
    return seconds < 0.3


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
    bundle = os.path.join(os.path.dirname(cuwhy), "gpu")
    start_up = [sys.executable, "-c", "import torch; torch.ones(1).cuda().sum().item()"]
    parts: dict[str, Callable[[], list[bool]]] = {
        "check": lambda: [
            compare(
                [cuwhy, sys.prefix], [sys.executable, "-m", "torch.utils.collect_env"], 20, env
            ),
            plain_check(cuwhy, plain),
        ],
        "run": lambda: [
            overhead("PyTorch's start-up, with cuwhy's report", cuwhy, start_up, 9),
            overhead("500,000 launches", cuwhy, [f"{bundle}/calls-static", "launch"], 7, True),
        ],
        "verify": lambda: [
            default_verify("the toolkit", [cuwhy, "verify"], plain),
            default_verify("the environment", [cuwhy, "verify", sys.prefix], env),
            *rates(cuwhy, bundle),
            *soak(cuwhy, bundle),
        ],
        "kernels": lambda: [training(cuwhy)],
    }
    if not set(sys.argv[2:]) <= set(parts):
        sys.exit(f"The parts are: {' '.join(parts)}")
    results = [met for name in sys.argv[2:] or parts for met in parts[name]()]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
