"""--pid, on real processes."""

import contextlib
import os
import subprocess

import pytest
from support import cuwhy
from support.root import Root
from support.scenario import add_file

WAIT = {"source": "#include <unistd.h>", "does": 'char c; write(1, "\\n", 1); read(0, &c, 1);'}


@contextlib.contextmanager
def running(root, libraries, **env):
    for name, spec in libraries.items():
        add_file(root, name, spec)
    add_file(root, "app", {**WAIT, "needs": " ".join(libraries), "rpath": "$ORIGIN/lib"})
    with subprocess.Popen(
        [root / "app"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    ) as process:
        process.stdout.readline()
        yield process.pid


@pytest.fixture
def root(tmp_path):
    return Root(tmp_path)


def test_it_shows_what_is_mapped(root):
    with running(root, {"lib/libcudart.so.12": {"version": "12.4"}}) as pid:
        report = cuwhy.report("--pid", pid)
        assert "libcudart.so.12 12.4 =>" in cuwhy.run("tree", "--pid", pid).stdout
    found = report.object("libcudart.so.12")
    assert report.labels == []
    assert (found["path"], found["via"], found["needed_by"]) == (
        str(root / "lib/libcudart.so.12"),
        "mapped",
        "app",
    )


def test_a_library_replaced_since(root):
    with running(root, {"lib/libcudart.so.12": {"version": "12.4"}}) as pid:
        add_file(root, "new/libcudart.so.12", {"version": "12.9"})
        (root / "new/libcudart.so.12").replace(root / "lib/libcudart.so.12")
        report = cuwhy.report("--pid", pid)
    assert report.labels == ["warning[library-replaced]"]
    assert "on disk is now 12.9" in report.text
    assert report.object("libcudart.so.12")["version"] == ("12.4" if os.geteuid() == 0 else None)


@pytest.mark.parametrize(
    ("is_replaced", "labels"), [(True, ["note[library-replaced]"]), (False, [])]
)
def test_another_library_matters_less(root, is_replaced, labels):
    with running(root, {"lib/libplain.so": {}}) as pid:
        (root / "lib/libplain.so").unlink()
        if is_replaced:
            add_file(root, "lib/libplain.so", {})
        assert cuwhy.report("--pid", pid).labels == labels


def test_the_rules_judge_what_is_mapped(root):
    parts = {
        "lib/libcudnn_graph.so.9": {"version": "9.10.2"},
        "lib/libcudnn_ops.so.9": {"version": "9.19.0", "needs": "lib/libcudnn_graph.so.9"},
    }
    with running(root, parts) as pid:
        assert cuwhy.report("--pid", pid).labels == ["error[library-mixed-releases]"]


def test_the_process_s_own_environment_counts(root):
    with running(
        root, {"lib/libcudart.so.12": {"version": "12.4"}}, CUDA_VISIBLE_DEVICES=""
    ) as pid:
        assert cuwhy.report("--pid", pid, "--gpu=A100").labels == ["error[device-hidden]"]


@pytest.mark.parametrize(
    ("pid", "phrase"), [("99999999", "no such process"), ("self", "number"), ("1/../2", "number")]
)
def test_bad_numbers(pid, phrase):
    done = cuwhy.run("--pid", pid)
    assert (done.returncode, phrase in done.stderr) == (2, True)
