"""The build's check of log signatures and causes names each mistake with its place."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import cuwhy
from tables import DATA, rows

CHECKER = Path(cuwhy.BINARY).with_name("cuwhy-datacheck")
SAMPLE = """\
%rows signatures

name: sample
id: library-missing
stage: load
match: the widget {file:lib} has jammed
constructed: the widget libx.so has jammed
title: {file|name} has jammed<<, in CUDA {toolkit}>>
symptom: it stops
fix: free it => install pip upgrade: oil=={toolkit} => set WIDGET={file} => run widget --free
source: this test

name: sample-with-rule
rule: link-needed
match: the sprocket wants {soname:lib}
constructed: the sprocket wants libx.so
source: this test
"""
# What is replaced in SAMPLE, by what, and the complaint. Its line is the last of the replacement.
SLIPS = [
    ("{file:lib} has jammed", "{file:lib} has jammed\nmatch: a gear is loose", "has no example"),
    ("libx.so has jammed", "libx.so has jammed\ncaptured: CUDA error 35", "fires no pattern"),
    ("{file:lib} has jammed", "({file:lib} has jammed", "does not compile"),
    ("{file:lib} has jammed", "{file:lib} has jammed[", "does not compile"),
    ("the widget {file:lib} has jammed", "a {file:lib} b", "fewer than 7 characters"),
    ("{file|name}", "{file|nmae}", "has no filter `nmae`"),
    ("{file|name}", "{flie|name}", "nothing gives the value `flie`"),
    ("{file|name}", "{file", "a brace starts neither"),
    ("{toolkit}>>", "{toolkit}", "do not pair"),
    ("symptom: it stops", "symptom: it stops\nneeds: gears", "nothing gives the value `gears`"),
    ("=> run widget", "=> widget", "does not start with set, prepend"),
    ("widget --free", "widget PROGRAM", "without a placeholder"),
    ("WIDGET={file}", "WIDGET=$HOME", "without a shell variable"),
    ("install pip", "install pipp", "has no manager `pipp`"),
    ("pip upgrade", "pip upgarde", "`upgarde` is not an option"),
    ("upgrade: oil", "upgrade oil", "takes MANAGER"),
    ("rule: link-needed", "rule: link-neded", "has no rule `link-neded`"),
    ("rule: link-needed", "cause: link-neded", "is not in causes.name"),
    (
        "{soname:lib}\nconstructed: the sprocket wants libx.so",
        "{lib}\nconstructed: the sprocket wants libx.so",
        "needs the value `soname`",
    ),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return shutil.copytree(DATA, tmp_path_factory.mktemp("checked") / "data")


def complaints(data, sample):
    (data / "sample.rec").write_text(sample)
    done = subprocess.run([CHECKER, data], capture_output=True, text=True, check=False)
    assert done.returncode == (1 if done.stderr else 0), done.stderr
    return done.stderr.splitlines()


def test_a_correct_signature_passes(data):
    assert complaints(data, SAMPLE) == []


@pytest.mark.parametrize(("old", "new", "complaint"), SLIPS)
def test_a_slip_is_named_with_its_place(data, old, new, complaint):
    before, found, after = SAMPLE.partition(old)
    assert found
    (only,) = complaints(data, before + new + after)
    line = (before + new).count("\n") + 1
    assert only.startswith(f"data/sample.rec:{line}: ")
    assert complaint in only


def test_a_finding_needs_a_stage(data):
    assert complaints(data, SAMPLE.replace("stage: load\n", "")) == [
        "data/sample.rec:3: a finding needs a `stage`"
    ]


def test_a_key_must_be_in_the_line_as_it_is_written(data):
    """The reader turns a backquote into a quote, but not before it looks for keys in a long log."""
    sample = SAMPLE.replace("wants {", "wants '{").replace("wants libx", "wants `libx")
    (only,) = complaints(data, sample)
    assert only.startswith("data/sample.rec:15: ") and "holds its key" in only


def test_every_cause_is_used():
    """The rules name causes in C, where the build cannot see a name that has changed."""
    sources = "".join(path.read_text() for path in (cuwhy.PROJECT / "src/rules").rglob("*.c"))
    named = {
        row.get("cause")
        for table in ("signatures", "optional-libraries", "foreign-symbols", "other-headers")
        for row in rows(table)
    }
    named |= {row.get("otherwise") for row in rows("causes")}
    named |= {cause for row in rows("log-package-kinds") for cause in row.values()}
    by_name = [row["name"] for row in rows("causes") if not {"status", "xid"} & row.keys()]
    by_id = [name for name in by_name if name.startswith("unknown-")]  # unknown.c tries each
    assert [
        name for name in by_name if name not in [*named, *by_id] and f'"{name}"' not in sources
    ] == []
