"""Compares a JSON report with that of cuwhy-scrambled, whose titles, evidence and fix texts are
garbled. $CUWHY_SCRAMBLED names that program; `make test` sets it."""

import json
import os

BINARY = os.environ.get("CUWHY_SCRAMBLED")
# A second start of these need not go the same way. Their snapshots are compared instead.
NOT_REPEATABLE = ("run", "verify", "--pid")


def decisions(output):
    """All but the words of the findings."""
    report = json.loads(output)
    for finding in report["findings"]:
        del finding["title"], finding["evidence"]
        for fix in finding["fixes"]:
            del fix["text"]
    return {key: report[key] for key in ("findings", "objects", "gpus")}


def applies(arguments):
    return (
        BINARY
        and arguments[:1] == ["--format=json"]
        and not any(word.split("=")[0] in (*NOT_REPEATABLE, "-o") for word in arguments)
    )


def compare(done, again):
    assert again.returncode == done.returncode, again.stderr
    assert decisions(again.stdout) == decisions(done.stdout)
