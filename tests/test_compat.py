"""The comparison with a release must notice each kind of change, and allow the others."""

import json
import subprocess

import pytest
from support import compat, cuwhy

SAVED = cuwhy.PROJECT / "tests/snapshots/format-1/proven-fix.json"


def first_fix(report):
    return report["findings"][0]["fixes"][0]


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        (lambda report: report.update(later=1), set()),
        (lambda report: report["findings"][0].update(title="", evidence=[]), set()),
        (lambda report: report["findings"][0].update(id="other"), {"findings"}),
        (lambda report: report["findings"][0].update(severity="note"), {"findings"}),
        (lambda report: report["findings"][0].update(title=None), {"type"}),
        (lambda report: report["objects"].reverse(), {"value", "type"}),
        (lambda report: report["unchecked"].append({}), {"value"}),
        (lambda report: report.pop("gpus"), {"absent"}),
        (lambda report: first_fix(report).pop("text"), {"absent"}),
        (lambda report: first_fix(report).update(command="other"), {"advice"}),
        (lambda report: first_fix(report).update(proven=False), {"advice", "proof"}),
    ],
)
def test_kinds_of_difference(change, kinds):
    old = cuwhy.run("--format=json", SAVED)
    report = json.loads(old.stdout)
    change(report)
    new = subprocess.CompletedProcess([], old.returncode, json.dumps(report), "")
    assert {found[0] for found in compat.differences(old, new, True)} == kinds


@pytest.mark.parametrize(
    ("kinds", "passes"), [([], False), (["advice"], True), (["advice", "status"], False)]
)
def test_only_advice_may_differ(tmp_path, kinds, passes):
    lines = [
        {"test": "t", "what": "reports compared", "differences": [[kind, "", 0, 1]]}
        for kind in kinds
    ]
    (tmp_path / "record").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert compat.summarise(tmp_path / "record") == passes
