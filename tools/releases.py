"""The pinned real releases of releases.toml, unpacked on first use."""

import contextlib
import fcntl
import hashlib
import re
import shutil
import tempfile
import tomllib
from pathlib import Path

from packages import Package, cache_folder, unpack

SETS = tomllib.loads(Path(__file__).with_name("releases.toml").read_text())


def _merge(source: Path, into: Path) -> None:
    for path in sorted(source.rglob("*")):
        if path.is_symlink() or path.is_file():
            target = into / path.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)


def place(name: str) -> Path:
    """Where the set is kept, whether or not it has been fetched."""
    digest = hashlib.sha256(repr(SETS[name]).encode()).hexdigest()[:8]
    return cache_folder() / "releases" / f"{name}-{digest}"


def folder(name: str) -> Path:
    """The folder that holds every package of the set, in the packages' own layout."""
    spec, result = SETS[name], place(name)
    result.parent.mkdir(exist_ok=True)
    with (result.parent / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if result.exists():
            return result
        for outdated in result.parent.glob(f"{name}-????????"):
            shutil.rmtree(outdated)
        with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="unpacking-") as scratch:
            merged = Path(scratch) / "merged"
            for package in map(Package.parse, spec["packages"]):
                files = Path(scratch) / package.key
                unpack(package, spec.get("files", ["*.so", "*.so.*"]), files)
                _merge(files, merged)
            merged.rename(result)
    return result


def library(name: str, stem: str) -> Path:
    """The real file of a library, such as ("cuda-12_9", "libcublas")."""
    pattern = re.compile(re.escape(stem) + r"\.so[.\d]*")
    files = (p for p in sorted(folder(name).rglob("*.so*")) if p.is_file())
    return next(p.resolve() for p in files if pattern.fullmatch(p.name))


def program(name: str, file: str) -> Path:
    return next(p for p in sorted(folder(name).rglob(f"bin/{file}")) if p.is_file())


def nvcc(name: str) -> list[str]:
    """The start of a command that compiles and links with the set's nvcc."""
    static_runtime = next(folder(name).rglob("libcudart_static.a"))
    toolkit = static_runtime.parent.parent
    # conda's nvcc finds cicc through a link that comes with another package.
    if not (toolkit / "nvvm").exists():
        with contextlib.suppress(FileExistsError):
            (toolkit / "nvvm").symlink_to("../../nvvm")
    return [
        str(program(name, "nvcc")),
        "-Wno-deprecated-gpu-targets",
        f"-I{toolkit}/include",
        f"-L{toolkit}/lib",
    ]
