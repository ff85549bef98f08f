"""Regenerates data/generated/build-ids.tsv and data/generated/symbols.tsv from real packages.

Usage: python3 tools/update_tables.py   (needs pip, micromamba and readelf; downloads some 100 GB)
"""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from harvest import Library, harvest, wanted
from packages import Package, cache_folder, unpack, version_key
from tables import write_rows

Harvest = dict[Package, list[Library]]

# Libraries whose public functions are indexed. NPP's ten thousand are known by their prefix.
INDEXED = {
    "libcudart": r"(__)?cuda[A-Z]",
    "libcublas": r"cublas[A-Z]",
    "libcublasLt": r"cublasLt[A-Z][a-z]|cublasLt_for_cublas",
    "libcudnn": r"cudnn[A-Z]",
    "libcufft": r"cufft[A-Z]",
    "libcurand": r"curand[A-Z]",
    "libcusolver": r"cusolver[A-Z]",
    "libcusparse": r"cusparse[A-Z]",
    "libnvjpeg": r"nvjpeg[A-Z]",
    "libnvrtc": r"nvrtc[A-Z]",
    "libnvJitLink": r"(__)?nvJitLink[A-Z]",
    "libcupti": r"cupti[A-Z]",
    "libnccl": r"nccl[A-Z]",
    "libnvidia-ml": r"nvml[A-Z]",
    "libmpi": r"MPI_[A-Z][a-z]",
}
IDENTIFIED = re.compile(
    r"lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|npp|nvjpeg|nvblas|"
    r"nvrtc|nvJitLink|cupti|cal\.)"
)
DRIVER_HEADERS = [Package("pip", "nvidia-cuda-runtime-cu12", "12.9.79")]


def stem(library: Library) -> str:
    return library.soname.split(".so")[0]


def version_of(package: Package, library: Library) -> str:
    """A toolkit holds many libraries, each with its version in its file name."""
    if package.name != "cudatoolkit":
        return package.version.partition(".post")[0]
    release = ".".join(package.version.split(".")[:2])
    named = library.file.partition(".so.")[2]
    return named if named.count(".") >= 2 and not named.startswith("20") else release


def common_fields(versions: Iterable[str]) -> str:
    """The leading fields that all the versions share."""
    shared = []
    for fields in zip(*(version.split(".") for version in versions), strict=False):
        if len(set(fields)) > 1:
            break
        shared.append(fields[0])
    return ".".join(shared)


def build_id_rows(found: Harvest) -> Iterator[tuple[str, ...]]:
    uses: dict[tuple[str, str], dict[str, Package]] = defaultdict(dict)
    for package, libraries in found.items():
        for library in libraries:
            if library.build_id and IDENTIFIED.match(library.soname):
                uses[stem(library), library.build_id].setdefault(
                    version_of(package, library), package
                )
    sampled = {row["package"] for row in wanted() if row["versions"] == "minor"}
    for (name, build_id), packages in uses.items():
        # One file can ship unchanged in several releases; then only their common fields are sure.
        # Where not every release is read, neither is the build number.
        version = common_fields(
            v for v in packages if not any(o.startswith(f"{v}.") for o in packages)
        )
        if all(package.name in sampled for package in packages.values()):
            version = ".".join(version.split(".")[:3])
        if "." in version:
            yield build_id, name, version, " ".join(map(str, packages.values()))


def symbol_rows(found: Harvest) -> Iterator[tuple[str, ...]]:
    releases: dict[str, dict[str, tuple[Package, set[str]]]] = defaultdict(dict)
    for package, libraries in found.items():
        for library in libraries:
            if stem(library) in INDEXED and package.machine == "x86_64":
                names = {name for name in library.exports if re.match(INDEXED[stem(library)], name)}
                releases[stem(library)][version_of(package, library)] = package, names
    for name, by_version in sorted(releases.items()):
        versions = sorted(by_version, key=version_key)
        for symbol in sorted(set().union(*(names for _, names in by_version.values()))):
            having = [i for i, version in enumerate(versions) if symbol in by_version[version][1]]
            since = versions[having[0]] if having[0] > 0 else ""
            gone = versions[having[-1] + 1] if having[-1] + 1 < len(versions) else ""
            source = by_version[versions[having[0]]][0]
            yield symbol, name, since, gone, f"{source.name} {source.version}"


def driver_symbol_rows(found: Harvest) -> Iterator[tuple[str, ...]]:
    """cudaTypedefs.h dates each driver function: PFN_cuName_v11020 came with CUDA 11.2."""
    runtimes = [p for p in found if p.name == "nvidia-cuda-runtime" and p.machine == "x86_64"]
    dates: dict[str, tuple[int, Package]] = {}
    for package in [*DRIVER_HEADERS, runtimes[-1]]:
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            unpack(package, ["*/cudaTypedefs.h"], Path(scratch) / "files")
            text = next(Path(scratch).rglob("cudaTypedefs.h")).read_text()
        for name, number in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})\)", text):
            if name not in dates or int(number) < dates[name][0]:
                dates[name] = int(number), package
    stubs = [
        (p, lib)
        for p, libs in found.items()
        for lib in libs
        if p.name.startswith("cuda-driver-dev")
    ]
    for symbol in sorted(set(dates).union(*(library.exports for _, library in stubs))):
        having = [package for package, library in stubs if symbol in library.exports]
        if symbol in dates:
            number, package = dates[symbol]
            yield (
                symbol,
                "libcuda",
                f"{number // 1000}.{number % 1000 // 10}",
                "",
                f"{package.name} {package.version}",
            )
        elif symbol.startswith("cu"):
            # A later form, such as cuCtxCreate_v4, is dated by the last stub that lacks it.
            index = [package for package, _ in stubs].index(having[0])
            major, minor = version_key(stubs[index - 1][0].version)[:2]
            is_new_major = version_key(having[0].version)[0] > major
            since = f"{major + 1}.0" if is_new_major else f"{major}.{minor + 1}"
            yield (
                symbol,
                "libcuda",
                since if index else "",
                "",
                f"{having[0].name} {having[0].version}",
            )


def main() -> None:
    found = harvest()
    write_rows(
        "build-ids",
        ["build_id", "library", "version", "source"],
        sorted(build_id_rows(found), key=lambda row: (row[1], version_key(row[2]), row[3])),
    )
    write_rows(
        "symbols",
        ["symbol", "library", "since", "gone", "source"],
        [*symbol_rows(found), *driver_symbol_rows(found)],
    )


if __name__ == "__main__":
    main()
