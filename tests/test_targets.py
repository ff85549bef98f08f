"""The kinds of target: which kind gets an ambiguous target, and what its snapshots must hold."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support import cuwhy

SAVED = Path(__file__).with_name("snapshots") / "format-1"
POM = "<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>"
WITH_A_PROCESS = {"file", "process", "folder", "java"}


def subject_of(*arguments, **options):
    done = cuwhy.run("snapshot", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["subject"]


def test_a_folder_goes_to_the_most_specific_kind(tmp_path):
    shutil.copy("/bin/true", tmp_path / "app")
    assert subject_of(tmp_path / "app") == "file"
    assert subject_of(tmp_path) == "folder"
    (tmp_path / "pom.xml").write_text(POM)
    assert subject_of(tmp_path) == "java"
    (tmp_path / "pyvenv.cfg").write_text("version = 3.12.1\n")
    assert subject_of(tmp_path) == "python"
    (tmp_path / ".singularity.d").mkdir()
    assert subject_of(tmp_path) == "image"


@pytest.mark.parametrize(
    ("member", "subject"), [("a-1.dist-info/WHEEL", "python"), ("Main.class", "java")]
)
def test_a_zip_is_known_by_its_members(tmp_path, member, subject):
    with zipfile.ZipFile(tmp_path / "download", "w") as archive:
        archive.writestr(member, "")
    assert subject_of(tmp_path / "download") == subject


@pytest.mark.parametrize("name", ["app.jar", "app.whl", "pom.xml"])
def test_a_program_is_a_file_whatever_its_name(tmp_path, name):
    assert subject_of(shutil.copy("/bin/true", tmp_path / name)) == "file"


def test_redaction_keeps_the_subject():
    assert subject_of("--redact", env={"USER": "machine", "HOME": "/home/machine"}) == "machine"


@pytest.mark.parametrize(
    ("name", "accepted"),
    [
        ("machine", {"machine"}),
        ("program", WITH_A_PROCESS),
        ("python", WITH_A_PROCESS | {"python"}),
        ("h100-run-failed-copy", {"run"}),
    ],
)
def test_a_snapshot_must_hold_what_its_kind_needs(tmp_path, name, accepted):
    schema = json.loads(cuwhy.run("help", "snapshot-schema").stdout)
    document = json.loads((SAVED / f"{name}.json").read_text())
    for subject in [*schema["properties"]["subject"]["enum"], "unknown", 1]:
        (tmp_path / "s.json").write_text(json.dumps(document | {"subject": subject}))
        done = cuwhy.run(tmp_path / "s.json")
        is_refused = done.returncode == 2 and "damaged snapshot" in done.stderr
        assert is_refused == (subject not in accepted), subject
