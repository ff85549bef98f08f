"""Versions equal the package's, for files copied under their bare sonames."""

import re
import subprocess
from pathlib import Path

import pytest
import releases
from packages import Package
from real_support import make_root, soname
from support import compat, cuwhy

PACKAGE_OF = {
    "cudart": "cuda-runtime",
    "cublas": "cublas",
    "cublasLt": "cublas",
    "cufft": "cufft",
    "curand": "curand",
    "cusolver": "cusolver",
    "cusparse": "cusparse",
    "npp\\w+": "npp",
    "nvrtc": "cuda-nvrtc",
    "nvJitLink": "nvjitlink",
    "cupti": "cuda-cupti",
    "nccl": "nccl",
    "cudnn\\w*": "cudnn",
    "nvinfer": "tensorrt",
    "cuda": "cuda-compat-impl",
}
SETS = [name for name in releases.SETS if re.match("cuda|cublas|cudnn|nccl|tensorrt|driver", name)]
# Without a build id these may state nothing of their own.
SILENT = re.compile(
    r"lib(cublas|cupti|npp[is]\w*|cudnn_(heuristic|cnn|engines\w+|ext))\.so|libcudnn\.so\.8"
)


def expected_versions(name):
    packages = [Package.parse(text) for text in releases.SETS[name]["packages"]]
    for path in sorted(releases.folder(name).rglob("*.so*")):
        for stem, package_name in PACKAGE_OF.items():
            if path.is_symlink() or not re.match(rf"lib{stem}\.so", path.name):
                continue
            if packages[0].name == "cudatoolkit":
                named = path.name.split(".so.")[1]
                yield path, "11.8.87" if named == "2022.3.0" else named
            else:
                yield (
                    path,
                    next(
                        p.version
                        for p in packages
                        if re.fullmatch(rf"(nvidia-)?{package_name}(-cu\d+)?", p.name)
                    ),
                )


def read_versions(root, expected):
    for path, _ in expected:
        root.place(f"lib/{soname(path)}", path)
    report = cuwhy.report(*(root / f"lib/{soname(path)}" for path, _ in expected))
    return [item for item in report["objects"] if item["via"] == "target"]


def assert_agrees(found, version, name):
    assert found and f"{version}.".startswith(f"{found}."), name
    # One libcudnn.so.8 ships unchanged in several patch releases; its parts tell them apart.
    assert found.count(".") >= (1 if "cudart" in name or name == "libcudnn.so.8" else 2), name


@pytest.mark.parametrize("name", SETS)
def test_version_equals_the_packages(tmp_path, name):
    expected = list(expected_versions(name))
    assert expected
    for (path, version), item in zip(
        expected, read_versions(make_root(tmp_path, {}), expected), strict=True
    ):
        if item["version"] or not SILENT.match(path.name) or "libcublas" in path.name:
            assert_agrees(item["version"], version, path.name)
        else:  # the table has only the first release of each minor version of these
            assert name in ("cuda-newest", "cuda-aarch64"), path.name
        release = re.fullmatch(r"cuda-(\d+)_(\d+)", name)
        if release:
            assert item["cuda"] == f"{release[1]}.{release[2]}", path.name


@pytest.fixture(scope="module")
def cuwhy_without_build_ids(tmp_path_factory):
    """A copy whose table knows no file, as for a release that comes after it."""
    content = Path(cuwhy.BINARY).read_bytes()
    start = content.index(b"build_id\tlibrary")
    end = content.index(b"\0", start)
    copy = tmp_path_factory.mktemp("binary") / "cuwhy"
    copy.write_bytes(content[:start] + re.sub(rb"\n\w", b"\n-", content[start:end]) + content[end:])
    copy.chmod(0o755)
    return str(copy)


@pytest.mark.parametrize("name", SETS)
def test_the_code_alone_gives_the_version(tmp_path, monkeypatch, cuwhy_without_build_ids, name):
    monkeypatch.setattr(cuwhy, "BINARY", cuwhy_without_build_ids)
    monkeypatch.setattr(compat, "RELEASED", None)  # its table is whole
    expected = list(expected_versions(name))
    for (path, version), item in zip(
        expected, read_versions(make_root(tmp_path, {}), expected), strict=True
    ):
        if item["version_from"] == "code" or not SILENT.match(item["name"]):
            assert_agrees(item["version"], version, path.name)


def test_real_stubs_and_real_drivers_are_told_apart():
    stubs = [
        releases.library("stubs", stem)
        for stem in ("libcuda", "libnvidia-ml", "libcublas", "libcublasLt")
    ]
    drivers = [releases.library(name, "libcuda") for name in ("driver-575", "driver-595")]
    objects = [
        item for item in cuwhy.report(*stubs, *drivers)["objects"] if item["via"] == "target"
    ]
    assert [item["stub"] for item in objects] == [True] * 4 + [False] * 2
    assert [item["cuda"] for item in objects[4:]] == ["12.9", "13.2"]


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("cuda-10_2", "10.2"),
        ("cuda-11_8", "11.8"),
        ("cuda-aarch64", "13.0"),
        ("cuda-newest", "13.4"),
    ],
)
def test_a_static_runtime_is_found_in_a_stripped_file(tmp_path, name, version):
    """Under another soname, a real library is any file with the runtime linked in."""
    content = releases.library(name, "libcurand").read_bytes()
    (tmp_path / "libother.so").write_bytes(content.replace(b"libcurand.so", b"libanyone.so"))
    subprocess.run(
        ["aarch64-linux-gnu-strip" if "aarch64" in name else "strip", tmp_path / "libother.so"],
        check=True,
    )
    assert cuwhy.report(tmp_path / "libother.so")["objects"][0]["static_cudart"] == version
