"""Origins from databases that the real package managers wrote."""

import shutil
import sqlite3
import struct
import subprocess
from pathlib import Path

import pytest
from support import cuwhy
from support.root import Root, require
from support.scenario import add_file

SPEC = """
Name: libcublas-12-4
Version: 12.4.5.8
Release: 1
Summary: s
License: none
AutoReqProv: no
%global __os_install_post %nil
%description
{description}
%install
install -D {library} %buildroot/usr/lib/libcublas.so.12
%files
/usr/lib/libcublas.so.12
"""


def rpm_root(folder):
    require("rpmbuild")
    root = Root(folder / "root")
    add_file(root, "usr/lib/libcublas.so.12", {})
    add_file(root, "app", {"needs": "usr/lib/libcublas.so.12"})
    spec = SPEC.format(library=root / "usr/lib/libcublas.so.12", description="long\n" * 3000)
    (folder / "a.spec").write_text(spec)
    subprocess.run(
        ["rpmbuild", "--quiet", "-bb", f"-D_topdir {folder}", folder / "a.spec"], check=True
    )
    database = ["--dbpath", root / "var/lib/rpm", "-D_db_backend sqlite"]
    subprocess.run(
        ["rpm", *database, "-i", "--justdb", "--nodeps", *folder.glob("RPMS/*/*.rpm")], check=True
    )
    return root


def take_headers(folder):
    rows = (
        sqlite3.connect(folder / "rpmdb.sqlite")
        .execute("SELECT hnum, blob FROM Packages")
        .fetchall()
    )
    shutil.rmtree(folder)
    folder.mkdir()
    return rows


def convert_to_ndb(folder):
    """A stand-in, after rpm's lib/backend/ndb/rpmpkg.c: Debian's rpm lacks this form."""
    [(number, blob)] = take_headers(folder)
    slots = struct.pack(
        "<4s7I4s3I", b"RpmP", 0, 1, 1, 2, 0, 0, 0, b"Slot", number, 256, len(blob) // 16 + 3
    )
    (folder / "Packages.db").write_bytes(
        slots.ljust(4096, b"\0") + struct.pack("<4s3I", b"BlbS", number, 1, len(blob)) + blob
    )


def convert_to_berkeley(folder):
    """Today's rpm only reads that form, so Berkeley DB's own loader writes it."""
    require("db_load")
    rows = take_headers(folder)
    pairs = "".join(
        f" {number.to_bytes(4, 'little').hex()}\n {blob.hex()}\n" for number, blob in rows
    )
    dump = f"VERSION=3\nformat=bytevalue\ntype=hash\nHEADER=END\n{pairs}DATA=END\n"
    subprocess.run(["db_load", folder / "Packages"], input=dump, text=True, check=True)


@pytest.mark.parametrize("form", ["sqlite", "ndb", "berkeley"])
def test_rpm(tmp_path, form):
    root = rpm_root(tmp_path)
    if form == "berkeley":
        convert_to_berkeley(root / "var/lib/rpm")
    if form == "ndb":
        convert_to_ndb(root / "var/lib/rpm")
    found = cuwhy.report("--root", root.folder, "/app").object("libcublas.so.12")
    assert (found["package"], found["package_version"]) == ("rpm:libcublas-12-4", "12.4.5.8-1")

    name = {"sqlite": "rpmdb.sqlite", "ndb": "Packages.db", "berkeley": "Packages"}[form]
    root.write(f"var/lib/rpm/{name}", (root / f"var/lib/rpm/{name}").read_bytes()[:16] + b"\0" * 99)
    report = cuwhy.report("--root", root.folder, "/app")
    assert f"{name}: it is damaged" in report.text
    assert report.object("libcublas.so.12")["package"] is None


def test_dnf_is_advised_for_a_file_of_rpm(tmp_path):
    root = rpm_root(tmp_path)
    add_file(root, "usr/lib/libcublas.so.12", {"soname": "libcublas.so.13"})
    fixes = cuwhy.report("--root", root.folder, "/app")["findings"][0]["fixes"]
    commands = [fix["command"] for fix in fixes if fix["command"]]
    assert commands[0].startswith("sudo dnf install libcublas-12-")


def test_dpkg():
    require("dpkg-query")
    for found in cuwhy.report("/usr/bin/dpkg-query")["objects"]:
        owners = subprocess.check_output(
            ["dpkg-query", "-S", f"*/{Path(found['real_path']).name}"], text=True
        )
        name = found["package"].removeprefix("dpkg:")
        assert name in {line.split(":")[0] for line in owners.splitlines()}
        versions = subprocess.check_output(["dpkg-query", "-W", "-f${Version} ", name], text=True)
        assert found["package_version"] in versions.split()
        assert (
            f"({name} {found['package_version']}, from dpkg)"
            in cuwhy.run("tree", "/usr/bin/dpkg-query").stdout
        )
