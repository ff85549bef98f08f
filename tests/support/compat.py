"""Compares each JSON report with that of a released build, which $CUWHY_RELEASED names.

Each comparison appends a line of JSON to the file that $CUWHY_DIFFERENCES names. Run this module
on that file to print the differences; it fails if there is one other than advice."""

import collections
import difflib
import functools
import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

RELEASED = os.environ.get("CUWHY_RELEASED")
RECORD = os.environ.get("CUWHY_DIFFERENCES", Path(__file__).parents[2] / "build/differences.jsonl")

# These fields may be reworded, so only their types are compared.
PROSE = {"title", "evidence", "symptom", "text", "why", "problem", "untraced"}
# These commands start programs, and a second start need not go the same way.
NOT_REPEATABLE = {"run", "verify"}

# For the hash of each snapshot that the new build saved: the one that the release saved.
_released_snapshots = {}


def _labels(findings):
    return [f"{item['severity']}[{item['id']}] {item['target']}" for item in findings]


def _unmatched(old, new):
    """The items of two lists that differ. A report of many targets would bury them."""
    texts = [[json.dumps(item) for item in items] for items in (old, new)]
    steps = difflib.SequenceMatcher(None, *texts, autojunk=False).get_opcodes()
    changes = [step for step in steps if step[0] != "equal"]
    return (
        [item for _, start, end, _, _ in changes for item in old[start:end]],
        [item for _, _, _, start, end in changes for item in new[start:end]],
    )


def _advice(fixes):
    return [{key: fix.get(key) for key in ("command", "env", "proven")} for fix in fixes]


def _proofs(findings):
    return [[fix["env"] for fix in item["fixes"] if fix["proven"]] for item in findings]


def _changed_fields(old, new, place):
    """Yields (kind, place, old, new). Fields that only the new report has are allowed."""
    name = place.rpartition(".")[2]
    if type(old) is not type(new):
        yield "type", place, old, new
    elif name in PROSE:
        return
    elif name == "findings" and _labels(old) != _labels(new):
        yield "findings", place, *_unmatched(_labels(old), _labels(new))
    elif name == "fixes":
        yield from _changed_fixes(old, new, place)
    elif isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from _changed_fields(value, new[key], f"{place}.{key}")
            else:
                yield "absent", f"{place}.{key}", value, None
    elif isinstance(old, list) and len(old) != len(new):
        yield "value", place, *_unmatched(old, new)
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changed_fields(*pair, f"{place}[{index}]")
    elif old != new:
        yield "value", place, old, new


def _changed_fixes(old, new, place):
    for key in sorted({key for fix in old for key in fix}):
        if not all(key in fix for fix in new):
            yield "absent", f"{place}[].{key}", None, None
    if _advice(old) != _advice(new):
        yield "advice", place, _advice(old), _advice(new)


def differences(old, new, is_proof_saved=False):
    """Between two finished processes that were asked for JSON."""
    found = []
    if old.returncode != new.returncode:
        found.append(
            ("status", "", f"{old.returncode} {old.stderr}", f"{new.returncode} {new.stderr}")
        )
    if not (old.stdout and new.stdout):
        if old.stdout:
            found.append(("absent", "the report", None, new.stderr))
        return found
    before, after = json.loads(old.stdout), json.loads(new.stdout)
    found += _changed_fields(before, after, "")
    proofs = _proofs(before["findings"]), _proofs(after.get("findings", []))
    if is_proof_saved and proofs[0] != proofs[1]:
        found.append(("proof", ".findings", *proofs))
    return found


def _record(what, arguments, found=()):
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
    line = {"test": test, "what": what, "arguments": arguments[:20], "differences": found}
    with open(RECORD, "ab", buffering=0) as file:
        file.write(json.dumps(line).encode() + b"\n")


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="cuwhy-released-")


def _hash(path):
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _as_the_release_saved(word):
    if word.endswith(".json") and os.path.isfile(word) and _hash(word) in _released_snapshots:
        # diff names its members after their files.
        copy = Path(tempfile.mkdtemp(dir=_scratch().name), Path(word).name)
        os.link(_released_snapshots[_hash(word)], copy)
        return str(copy)
    return word


def _is_too_new(start, arguments, old):
    """Of a folder of snapshots, the release says only that it can read none."""
    if old.returncode != 2:
        return False
    folders = [Path(word) for word in arguments if os.path.isdir(word)]
    members = [path for folder in folders for path in sorted(folder.glob("*.json"))[:1]]
    answers = [old, *(start(RELEASED, [path]) for path in members)]
    return any("from a newer cuwhy" in answer.stderr for answer in answers)


def _compare_report(start, arguments, new):
    old = start(RELEASED, arguments)
    if "from a newer cuwhy" in old.stderr:
        older = [_as_the_release_saved(word) for word in arguments]
        old = start(RELEASED, older)
        for word, original in zip(older, arguments, strict=True):
            old.stdout = old.stdout.replace(word, original)
    if new.returncode != 2 and _is_too_new(start, arguments, old):
        _record("not compared: the snapshot is too new for the release", arguments)
    else:
        _record("reports compared", arguments, differences(old, new))


def _compare_snapshot(start, arguments, program):
    """Both builds read what the release saves."""
    at = arguments.index("-o") + 1
    saved = os.path.join(tempfile.mkdtemp(dir=_scratch().name), "saved.json")
    if start(RELEASED, [*arguments[:at], saved, *arguments[at + 1 :]]).returncode != 0:
        _record("not compared: the release saves no snapshot of this", arguments)
        return
    if os.path.isfile(arguments[at]):
        _released_snapshots[_hash(arguments[at])] = saved
    old, new = (start(each, ["--format=json", saved]) for each in (RELEASED, program))
    _record("snapshots of the release compared", arguments, differences(old, new, True))


def compare(start, program, arguments, new, has_stream):
    """`start(program, arguments)` repeats the call that gave `new`."""
    is_report = "--format=json" in arguments and "-o" not in arguments
    is_snapshot = arguments[:1] == ["snapshot"] and "-o" in arguments and new.returncode == 0
    if not (is_report or is_snapshot) or NOT_REPEATABLE & set(arguments[:2]):
        return
    if has_stream or any(os.path.exists(word) and Path(word).is_fifo() for word in arguments):
        _record("not compared: the input can be read only once", arguments)
    elif is_report:
        _compare_report(start, arguments, new)
    else:
        _compare_snapshot(start, arguments, program)


def summarise(path):
    """Prints each difference once, with the tests that show it. Returns whether all is well."""
    counts = collections.Counter()
    tests = collections.defaultdict(dict)
    for line in map(json.loads, Path(path).read_text().splitlines()):
        counts[line["what"]] += 1
        for kind, place, old, new in line["differences"]:
            tests[kind, place, json.dumps(old), json.dumps(new)][line["test"]] = None
    for key in sorted(tests, key=lambda key: key[0] != "advice"):
        kind, place, old, new = key
        first, *others = tests[key]
        print(f"{kind} {place} in {first}" + (f" and {len(others)} more" if others else ""))
        print(f"  released: {old[:1500]}\n  new:      {new[:1500]}")
    advice = sum(key[0] == "advice" for key in tests)
    for what, count in counts.most_common():
        print(count, what)
    print(f"{len(tests) - advice} differences, and {advice} changes of advice")
    return counts["reports compared"] > 0 and len(tests) == advice


if __name__ == "__main__":
    sys.exit(0 if summarise(sys.argv[1] if sys.argv[1:] else RECORD) else 1)
