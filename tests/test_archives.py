"""Damaged and outsized jars, wheels, POMs and archives."""

import random
import struct
import subprocess
import zipfile

import pytest
from support import cuwhy
from support.jars import pom_text, write_zip
from support.root import Root
from support.scenario import add_file

GLUE = "org/bytedeco/cuda/linux-x86_64/libjnicudart.so"


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("a.jar", b"", "it is empty"),
        ("a.jar", b"<html>404</html>", "not a zip archive"),
        ("a.whl", b"PK\3\4 and no more", "truncated"),
        ("pom.xml", b"<project><a></project>", "line 1: mismatched tag"),
        ("pom.xml", b"<html/>", "not a Maven project"),
        ("pom.xml", b"<project>" + b"<a>" * 200, "more than 100 deep"),
        ("pom.xml", b"<project>" + b" " * (5 << 20), "larger than 4 MiB"),
        ("a.o", b"\x7fELF\2\1\1" + bytes(9) + b"\1\0>\0" + bytes(20), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_target_is_named_and_the_next_is_checked(tmp_path, name, content, phrase):
    (tmp_path / name).write_bytes(content)
    done = cuwhy.run(tmp_path / name, "/bin/sh")
    assert done.returncode == 2
    assert name in done.stderr and phrase in done.stderr
    assert "no problems found" in done.stdout


def test_an_entry_over_the_limit_is_not_unpacked(tmp_path):
    jar = tmp_path / "a.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("libx.so", "x")
        archive.getinfo("libx.so").file_size = 5 << 30
    assert "a.jar/libx.so: it would unpack to more than cuwhy's limit" in cuwhy.report(jar).text


def test_an_entry_cannot_outgrow_its_stated_size(tmp_path):
    jar = tmp_path / "a.jar"
    write_zip(jar, {"libx.so": "\0" * (50 << 20)})
    jar.write_bytes(jar.read_bytes().replace(struct.pack("<I", 50 << 20), struct.pack("<I", 1000)))
    assert "its compressed data is damaged" in cuwhy.report(jar).text


def test_entities_do_not_expand_without_end(tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    (tmp_path / "pom.xml").write_text(
        f'<!DOCTYPE project [<!ENTITY e0 "x">{entities}]><project>&e12;</project>'
    )
    assert "amplification" in cuwhy.run(tmp_path / "pom.xml").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_pom_in_any_encoding(tmp_path, encoding):
    declared = encoding.removesuffix("-sig")
    text = pom_text("my:app:1", ["my:base:1"], "<name>é &oslash;</name>").replace(
        "?>", f' encoding="{declared}"?>'
    )
    (tmp_path / "pom.xml").write_text(text, encoding)
    assert [artifact["name"] for artifact in cuwhy.report(tmp_path / "pom.xml")["artifacts"]] == [
        "base"
    ]


def test_a_jar_behind_a_launch_script(tmp_path):
    write_zip(tmp_path / "b.jar", {"BOOT-INF/lib/x-1.jar": {"maven": "my:x:1"}})
    (tmp_path / "a.jar").write_bytes(
        b"#!/bin/sh\nexec java -jar $0\n" + (tmp_path / "b.jar").read_bytes()
    )
    assert "my" in [artifact["group"] for artifact in cuwhy.report(tmp_path / "a.jar")["artifacts"]]


def test_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 5)
    write_zip(tmp_path / "a.jar", {"first": "some text", "maven": "my:x:1"})
    assert [artifact["group"] for artifact in cuwhy.report(tmp_path / "a.jar")["artifacts"]] == [
        "my"
    ]


def test_a_cut_jar_is_not_taken_for_one_that_it_holds(tmp_path):
    write_zip(tmp_path / "a.jar", {"BOOT-INF/lib/x-1.jar": {"maven": "my:x:1"}})
    (tmp_path / "a.jar").write_bytes((tmp_path / "a.jar").read_bytes()[:-40])
    assert "truncated" in cuwhy.run(tmp_path / "a.jar").stderr


def test_a_thin_archive(tmp_path):
    add_file(Root(tmp_path), "objects/a.o", {"calls": "cuInit"})
    subprocess.run(["ar", "rcT", "liba.a", "objects/a.o"], cwd=tmp_path, check=True)
    assert "linked with -lcuda" in cuwhy.report(tmp_path / "liba.a").text


def test_the_report_does_not_replace_an_input(tmp_path):
    write_zip(tmp_path / "a.jar", {"a": ""})
    assert cuwhy.run(tmp_path / "a.jar", "-o", tmp_path / "a.jar").returncode == 2
    assert zipfile.is_zipfile(tmp_path / "a.jar")


@pytest.mark.parametrize("name", ["a.jar", "a.whl", "liba.a", "pom.xml"])
def test_random_damage_never_crashes(tmp_path, name):
    root = Root(tmp_path)
    add_file(root, "libx.so", {})
    add_file(root, "a.o", {"calls": "cuInit", "gpu": ["sm_80"]})
    add_file(root, "liba.a", {"members": "a.o"})
    add_file(
        root,
        "pom.xml",
        {"pom": "my:a:1", "depends": ["org.bytedeco:cuda-platform:11.2-8.1-1.5.5", "a:b:[1,2)"]},
    )
    entries = {
        "maven": "org.bytedeco:cuda:1-2-3",
        "x/k.abi3.so": "@libx.so",
        "n.jar": {GLUE: "@libx.so"},
    }
    for archive in ("a.jar", "a.whl"):
        write_zip(root / archive, entries, root)
    sound = (root / name).read_bytes()
    chance = random.Random(name)
    statuses = set()
    for _ in range(60):
        content = bytearray(sound)
        for _ in range(1 if name == "pom.xml" else 3):
            content[chance.randrange(len(content))] = chance.choice(b"\0\xff.$/")
        root.write(name, bytes(content))
        statuses.add(cuwhy.run(root / name).returncode)
    assert statuses & {0, 1}
