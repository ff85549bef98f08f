"""The tables under data/ are well formed and agree with each other."""

import re

import pytest
from support.cuwhy import PROJECT
from tables import rows


def column(name, key):
    return {row[key] for row in rows(name) if row.get(key)}


def version(text):
    return tuple(map(int, re.findall(r"\d+", text)))


@pytest.mark.parametrize(
    ("name", "key"), [("toolkits", "release"), ("drivers", "branch"), ("components", "release")]
)
def test_order(name, key):
    values = [version(row[key]) for row in rows(name)]
    assert values == sorted(values)


def test_a_release_and_its_driver_agree_on_ptx():
    ptx_of_driver = {row["max_cuda"]: row["max_ptx_isa"] for row in rows("drivers")}
    for row in rows("toolkits"):
        release = ".".join(row["release"].split(".")[:2])
        if version(release) >= (9, 0) and row["ptx_isa"]:
            assert ptx_of_driver[release] == row["ptx_isa"], release


def test_both_halves_of_each_cublas_are_in_the_build_id_table():
    def releases(library):
        return {
            package
            for row in rows("build-ids")
            if row["library"] == library and version(row["version"]) >= (10, 1)
            for package in row["source"].split()
        }

    assert releases("libcublas") == releases("libcublasLt")


def test_every_id_in_the_rules_is_explained():
    ids = column("findings", "id")
    sources = "".join(path.read_text() for path in (PROJECT / "src/rules").rglob("*.c"))
    families = "|".join({name.split("-")[0] for name in ids})
    used = set(re.findall(rf'"((?:{families})(?:-[a-z]+)+)"', sources))
    data = "".join(path.read_text() for path in (PROJECT / "data").rglob("*.*"))
    other_names = set(re.findall(r"(?m)^(?:%table|name:|rule:) ([\w-]+)", data))
    assert used - other_names - {"driver-or-card"} <= ids  # that is a value of at_fault


def short(release):
    return ".".join(release.split(".")[:2])


def test_every_release_has_a_driver_and_components():
    branches = {row["max_cuda"]: int(row["branch"]) for row in rows("drivers")}
    releases = {row["release"] for row in rows("toolkits")}
    assert {name.partition("-patch")[0] for name in column("components", "release")} <= releases
    for row in rows("toolkits"):
        if version(row["release"]) >= (11,):
            assert short(row["release"]) in map(short, column("components", "release"))
            assert version(row["min_driver_minor_compat"])[0] <= branches[short(row["release"])]
            strict = version(row["min_driver_strict"])
            assert not strict or strict[0] == branches[short(row["release"])], row["release"]


def test_the_targets_of_a_toolkit_are_those_of_the_architectures():
    for toolkit in rows("toolkits"):
        release = version(toolkit["release"])[:2]
        known = [
            int(row["sm"])
            for row in rows("architectures")
            if version(row["first_toolkit"]) <= release <= version(row["last_toolkit"] or "99")
        ]
        if release >= (11,) and toolkit["min_sm"]:
            assert (min(known), max(known)) == (int(toolkit["min_sm"]), int(toolkit["max_sm"])), (
                release
            )


@pytest.mark.parametrize("name", ["ptx_isa", "max_gcc_major", "max_clang_major"])
def test_a_later_toolkit_never_goes_back(name):
    values = [version(row[name]) for row in rows("toolkits") if row[name]]
    assert values == sorted(values)


def test_every_major_release_has_the_sonames_of_its_components():
    sonames = column("sonames", "soname")
    stems = {
        row["in_release"]: row["stem"]
        for row in rows("libraries")
        if row["component"] == row["in_release"] and "*" not in row["stem"]
    }
    for row in rows("components"):
        if version(row["release"]) >= (12,) and row["component"] in stems:
            stem = stems[row["component"]]
            assert f"{stem}.so.{version(row['version'])[0]}" in sonames or row["component"] in (
                "npp",
                "cufile",
            ), row
