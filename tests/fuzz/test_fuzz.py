"""Runs each fuzz target: a short seeded run, or for $FUZZ_SECONDS with a corpus that is kept."""

import hashlib
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest
from seeds import SEEDS
from support import cuwhy

FUZZER = Path(os.environ.get("CUWHY_FUZZER", cuwhy.PROJECT / "build/fuzz/tests/cuwhy-fuzz"))
SECONDS = int(os.environ.get("FUZZ_SECONDS") or 0)
SHORT_RUN, ROUND = 1500, 1000000
FOUND = Path(__file__).with_name("found")


def allow_many_files():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def fuzz(target, corpus, scratch, *flags):
    """The inputs tried and the edges reached."""
    done = subprocess.run(
        [FUZZER, *flags, "-timeout=20", "-rss_limit_mb=6000", "-print_final_stats=1"]
        + ["-detect_leaks=0", "-print_funcs=0"]
        + [f"-artifact_prefix={FUZZER.parent}/{target}-", corpus],
        env={"CUWHY_FUZZ": target, "TMPDIR": str(scratch), "PATH": os.environ["PATH"]}
        | {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "print_stacktrace=1"},
        preexec_fn=allow_many_files,
        capture_output=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, re.sub(r"(?m)^#\d+\t.*\n", "", done.stderr)[:5000]
    tried = int(re.search(r"number_of_executed_units: (\d+)", done.stderr)[1])
    return tried, int(re.findall(r" cov: (\d+)", done.stderr)[-1])


@pytest.mark.parametrize("target", SEEDS)
def test_fuzz(tmp_path, target):
    corpus = FUZZER.parent / "corpus" / target if SECONDS else tmp_path / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    (tmp_path / "work").mkdir()
    found = [path.read_bytes() for path in sorted(FOUND.glob(f"{target}-*"))]
    for seed in [*SEEDS[target](tmp_path / "work"), *found]:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    tried, edges = fuzz(target, corpus, tmp_path, "-seed=1", f"-runs={SHORT_RUN}")
    end = time.monotonic() + SECONDS
    while (left := int(end - time.monotonic())) > 0:
        more, edges = fuzz(target, corpus, tmp_path, f"-max_total_time={left}", f"-runs={ROUND}")
        tried += more
    assert edges > 100, "the seeds do not reach the reader"
    if SECONDS:
        with (FUZZER.parent / "fuzzed.txt").open("a") as record:
            print(f"{target}: {SECONDS} s, {tried} inputs, {edges} edges", file=record)
