"""Seeded random broken set-ups of stand-in libraries, whose faults the real program feels."""

import itertools
import random
import shutil
from pathlib import Path

from . import cuwhy
from .root import Root
from .scenario import add_file

RELEASES = ["12.1", "12.4", "12.8"]
CUDART, CUBLAS, LT = "libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12"
CUSPARSE, JITLINK, OWN = "libcusparse.so.12", "libnvJitLink.so.12", "libown.so.1"
NEEDS = {CUDART: [], LT: [], JITLINK: [], CUBLAS: [LT], CUSPARSE: [JITLINK], OWN: [CUDART]}
USES = [[CUDART], [CUDART, CUBLAS], [CUSPARSE, CUDART], [OWN, CUBLAS, CUSPARSE]]
PLACES = [
    "usr/local/cuda-12.{n}/lib64",
    "opt/cuda-{n}/lib64",
    "home/u/miniconda3/envs/e{n}/lib",
    "home/u/.virtualenvs/v{n}/lib/python3.11/site-packages/nvidia/all/lib",
    "home/u/.conda/pkgs/cuda-{n}/targets/x86_64-linux/lib",
    "data/deep/down/{n}",
]


def _calls(name, level):
    """Each release adds one function."""
    prefix = {CUDART: "cudaStep", JITLINK: "__nvJitLinkStep_12_", OWN: "own_step"}.get(name)
    return [f"{prefix}{step}" for step in range(level + 1)] if prefix else []


def _library(name, level):
    spec = {"defines": " ".join(_calls(name, level))}
    spec["needs"] = " ".join(f"{level}/plain/{need}" for need in NEEDS[name])
    spec["calls"] = " ".join(call for need in NEEDS[name] for call in _calls(need, level))
    if name != OWN:
        spec["version"] = RELEASES[level] + {CUDART: "", JITLINK: ".99"}.get(name, ".1")
    if name == CUSPARSE:
        spec["version"] = ["12.1.0", "12.3.1", "12.5.8"][level]
    if name == CUBLAS:
        spec["source"] = "#include <stdlib.h>\nint cublasLtGetProperty(int, int *);"
        minor = RELEASES[level].split(".")[1]
        spec["does"] = f"int minor; cublasLtGetProperty(1, &minor); if (minor != {minor}) exit(3);"
    return spec


def build_pool(folder):
    """Every library and program is compiled once; a set-up only links to them."""
    pool = Root(folder)
    for level in range(len(RELEASES)):
        for name in NEEDS:
            add_file(pool, f"{level}/plain/{name}", _library(name, level))
            add_file(pool, f"{level}/origin/{name}", _library(name, level) | {"runpath": "$ORIGIN"})
        for (index, uses), tag in itertools.product(enumerate(USES), ["none", "rpath", "runpath"]):
            spec = {"needs": " ".join(f"{level}/plain/{name}" for name in uses), tag: "/built/lib"}
            spec["calls"] = " ".join(call for name in uses for call in _calls(name, level))
            add_file(pool, f"{level}/app-{index}-{tag}", spec)
    return pool


class Setup:
    def __init__(self, pool, folder, seed):
        self.pool, self.rng, self.root = pool, random.Random(seed), Root(folder)
        rng = self.rng
        self.level, index = rng.randrange(len(RELEASES)), rng.randrange(len(USES))
        self.uses = USES[index]
        tag = rng.choice(["none", "none", "rpath", "runpath"])
        self.root.place("app", pool / f"{self.level}/app-{index}-{tag}")
        self.levels = {name: set() for name in NEEDS}
        self.files = []
        folders = [rng.choice(PLACES).format(n=n) for n in range(rng.randint(2, 7))]
        for folder in folders:
            self._fill(folder, rng.choice([0.4, 0.8, 1]))
        if tag != "none":
            self._fill("built/lib", 0.5)
        if rng.random() < 0.3:
            self._fill("usr/lib", 0.4)
        self.env = {"HOME": "/home/u"}
        if path := rng.sample(folders, rng.randint(0, min(3, len(folders)))):
            self.env["LD_LIBRARY_PATH"] = ":".join(f"/{folder}" for folder in path)
        if self.files and rng.random() < 0.1:
            self.env["LD_PRELOAD"] = rng.choice(self.files)
        (self.root / "data").mkdir(exist_ok=True)

    def _fill(self, folder, share):
        rng = self.rng
        usual, kind = rng.randrange(len(RELEASES)), rng.choice(["plain", "origin"])
        for name in NEEDS:
            level = usual if rng.random() < 0.75 else rng.randrange(len(RELEASES))
            source, fate = self.pool / f"{level}/{kind}/{name}", rng.random()
            if rng.random() > share:
                continue
            if fate < 0.04:
                self.root.write(f"{folder}/{name}", Path(source).read_bytes()[:300])
                continue
            has_no_link = fate < 0.1
            self.root.place(f"{folder}/{name}" + f".{level}.0" * has_no_link, source)
            self.levels[name].add(level)
            self.files += [f"/{folder}/{name}"] * (not has_no_link)

    def has_working_set(self):
        """From the releases on the disk alone, without the loader's model."""
        names = sorted({*self.uses, *(need for name in self.uses for need in NEEDS[name])})
        for choice in itertools.product(*(self.levels[name] for name in names)):
            level = dict(zip(names, choice, strict=True))
            if (
                all(level[name] >= self.level for name in self.uses if _calls(name, 0))
                and level.get(CUBLAS) == level.get(LT)
                and level.get(JITLINK, 0) >= level.get(CUSPARSE, 0)
                and level.get(CUDART, 0) >= level.get(OWN, 0)
            ):
                return True
        return False

    def starts(self, env):
        real = self.root.run("/app", env)
        return (real.returncode, real.stderr) == (0, "")


def fix_many(folder, count):
    """Every fix that leaves no finding must start the program, and few may be missed."""
    pool = build_pool(folder / "pool")
    broken, possible, fixed, missed = 0, 0, 0, []
    for seed in itertools.count():
        shutil.rmtree(folder / "root", ignore_errors=True)
        setup = Setup(pool, folder / "root", seed)
        if setup.starts(setup.env):
            continue
        flags = ["--root", setup.root.folder, "--search=/data", *cuwhy.settings(setup.env)]
        report = cuwhy.report("fix", *flags, "/app")
        assert report.alarms, f"seed {seed}"
        if not report.unfixed:
            assert setup.starts(cuwhy.changed(setup.env, report.proven["env"])), f"seed {seed}"
            fixed += 1
        possible += setup.has_working_set()
        missed += [seed] * (setup.has_working_set() and bool(report.unfixed))
        broken += 1
        if broken == count:
            break
    print(f"{broken} broken, {possible} with a working set, {fixed} fixed; missed: {missed}")
    assert count / 2 < possible < count
    assert len(missed) <= 0.05 * possible, missed
