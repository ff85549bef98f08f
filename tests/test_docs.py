"""The manual agrees with the program. tests/real/test_examples.py runs its console examples."""

import json
import re
import subprocess

import pytest
from support import cuwhy, schemas
from support.root import require

PAGES = [cuwhy.PROJECT / "README.md", *sorted((cuwhy.PROJECT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("commands.md", ["--format=markdown"]),
        ("findings.md", ["findings", "--format=markdown"]),
        ("schemas/report.schema.json", ["report-schema"]),
        ("schemas/snapshot.schema.json", ["snapshot-schema"]),
    ],
)
def test_generated_pages_are_current(name, arguments):
    written = (cuwhy.PROJECT / "docs" / name).read_text()
    assert written == cuwhy.run("help", *arguments).stdout, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text()
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in anchors, anchor
    known = re.findall(r"--[\w-]+", cuwhy.run("help").stdout)
    for command in re.findall(r"\bcuwhy ((?:(?! -- | \| )[^`\n#])*)", text):
        assert set(re.findall(r"(?<!\S)--[\w-]+", command)) <= set(known), command
    assert text.count("```console") == len(re.findall(r"<!-- example: \w+ -->\n```console", text))


@pytest.mark.parametrize(("topic", "phrase"), [([], "--hang-after"), (["findings"], "ptx-too-new")])
def test_the_manual_pages_are_sound_roff(topic, phrase):
    require("groff")
    source = cuwhy.run("help", *topic, "--format=man").stdout
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    assert (done.stderr, phrase in done.stdout) == ("", True)


def test_each_linked_library_has_a_notice():
    listed = re.search(
        r"set\(libraries (.*)\)", (cuwhy.PROJECT / "cmake/libraries.cmake").read_text()
    )
    names = {
        "pcre2-8": "pcre2",
        "sqlite3": "sqlite",
        "bz2": "bzip2",
        "zstd": "zstandard",
        "z": "zlib",
        "m": "libm",
    }
    notices = cuwhy.run("help", "notices").stdout.lower()
    assert [name for name in listed[1].split() if names.get(name, name) not in notices] == []


def test_the_schemas_refuse_what_is_wrong():
    refusal = pytest.importorskip("fastjsonschema").JsonSchemaException
    path = cuwhy.PROJECT / "tests/snapshots/format-1/proven-fix.json"
    report, saved = cuwhy.report(path), json.loads(path.read_text())
    for name, document in [
        ("report", report | {"findings": [report["findings"][0] | {"severity": "fatal"}]}),
        ("report", report | {"undocumented": 1}),
        ("snapshot", saved | {"subject": "moon"}),
        ("snapshot", saved | {"objects": [{}]}),
    ]:
        with pytest.raises(refusal):
            schemas.validate(name, document)
