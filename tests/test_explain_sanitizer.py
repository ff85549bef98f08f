"""What `explain` takes from compute-sanitizer's reports beyond the titles of logs/sanitizer.toml."""

import tomllib
from pathlib import Path

import pytest
from support import cuwhy

CASES = tomllib.loads(Path(__file__).with_name("logs").joinpath("sanitizer.toml").read_text())
STORE = CASES["a store out of bounds in a device function"]["log"]


def explain(log):
    return cuwhy.report("explain", input=log)


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("a store out of bounds in a device function", "launched from main (f.cu:43)"),
        (
            "a store out of bounds in a device function",
            "in put (f.cu:11), which overrun (f.cu:15) calls",
        ),
        ("an assert", "launched from main (f.cu:48)"),
        (
            "a reason that is long enough to pass for a wrapped line",
            "launched from main (app.cu:30)",
        ),
        ("too large a block", "called from main (f.cu:51)"),
        ("a race", "a read in race (f.cu:30)"),
    ],
)
def test_the_frames(case, line):
    assert line in explain(CASES[case]["log"])["findings"][0]["evidence"]


def test_the_host_frames_of_an_older_release():
    frames = [
        "Host Frame:cudaLaunchKernel [0x6bedb]",
        "           in /opt/cuda/lib64/libcudart.so.12",
        "Host Frame:/src/main.cu:23:step(int) [0x8ed0]",
        "           in /src/app",
    ]
    log = CASES["an older release, pasted without its first marks"]["log"]
    log += "".join(f"=========     {frame}\n" for frame in frames)
    assert "launched from step (main.cu:23)" in explain(log)["findings"][0]["evidence"]


def test_repeats_fold_and_other_kernels_do_not():
    report = explain(STORE * 50 + CASES["a store past shared memory"]["log"])
    assert report.labels == ["error[kernel-fault]"] * 2
    assert "(100 times)" in report["findings"][0]["evidence"][0]


def test_a_race_that_is_only_a_warning():
    log = CASES["a race"]["log"].replace("Error: Race", "Warning: Race")
    log = log.replace("1 error, 0 warnings", "0 errors, 1 warning")
    assert explain(log).labels == ["warning[result-unrepeatable]"]
