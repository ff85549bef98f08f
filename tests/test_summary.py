"""The summary says what matters to the findings, and -v says all."""

import json
from pathlib import Path

from support import cuwhy
from support.root import Root
from support.scenario import add_file

SAVED = Path(__file__).with_name("snapshots")


def summary(*arguments):
    return cuwhy.run(*arguments).stdout.split("\n\n")[0]


def test_before_an_alarm_only_the_libraries_that_it_names_are_listed(tmp_path):
    root = Root(tmp_path)
    root.add_machine({"module": "550.54.15", "gpus": ["NVIDIA A100"] * 4})
    versions = {
        "libcuda.so.1": "550.54.15",
        "libcufft.so.11": "11.2.1",
        "libcublasLt.so.12": "12.4.5",
    }
    for name, version in versions.items():
        add_file(root, f"usr/lib/{name}", {"version": version})
    add_file(
        root, "usr/lib/libcublas.so.12", {"version": "12.4.5", "needs": "usr/lib/libcublasLt.so.12"}
    )
    add_file(root, "app", {"needs": "usr/lib/libcublas.so.12 usr/lib/libcufft.so.11"})
    check = [f"--root={tmp_path}", "/app"]
    assert "cuFFT" in summary(*check)
    assert "GPUs 0-3" in summary(*check)
    (root / "usr/lib/libcublasLt.so.12").unlink()
    add_file(root, "usr/lib/libcublasLt.so.12", {"version": "12.1.3"})
    focused, whole = summary(*check), summary("-v", *check)
    assert "cuBLASLt" in focused and "cuFFT" not in focused
    assert focused.endswith("-v lists 2 more libraries")
    assert "cuFFT" in whole and "GPU 3" in whole and "-v lists" not in whole


def test_paths_are_relative_to_their_environment():
    saved = SAVED / "format-1/python.json"
    assert "site-packages" not in summary(saved) and "  nvidia/" in summary(saved)
    assert "/site-packages/nvidia/" in summary("-v", saved)


def test_a_run_that_fails_in_a_call_does_not_list_its_libraries(tmp_path):
    healthy = SAVED / "format-1/h100-run-pytorch.json"
    saved = json.loads(healthy.read_text())
    call = {"name": "cudaMemcpy", "status": 1, "caller": "app", "times": 1}
    saved["traced_processes"][0]["failures"] = [call]
    failed = tmp_path / "failed.json"
    failed.write_text(json.dumps(saved))
    assert "cuSPARSE" in summary(healthy)
    assert "cuSPARSE" in summary("-v", failed)
    assert summary(failed).splitlines()[3:] == ["  -v lists 18 more libraries"]
