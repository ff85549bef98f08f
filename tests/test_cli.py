"""Options, exit statuses and the forms of output."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from support import cuwhy
from support.root import Root
from support.scenario import add_file


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("cli"))
    add_file(root, "sdk/libgone.so.1", {})
    add_file(root, "bin/good", {"gpu": ["sm_80"]})
    add_file(root, "bin/bad", {"needs": "sdk/libgone.so.1"})
    return root


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_exit_status_is_the_same_in_every_format(root, form):
    def status(*arguments):
        return cuwhy.run("--format", form, *arguments).returncode

    warns = "--env=LD_PRELOAD=/absent.so"
    assert status(root / "bin/good") == 0
    assert status(root / "bin/bad") == 1
    assert status(root / "bin/bad", "--ignore", "library-missing") == 0
    assert status(root / "bin/good", warns) == 0
    assert status(root / "bin/good", warns, "--strict") == 1
    assert status(root / "bin/absent") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--frobnicate", "unknown option --frobnicate"),
        ("--gpu", "--gpu needs a value"),
        ("--gpu Voodoo2", "unknown GPU 'Voodoo2'"),
        ("--driver 12.4", "such as 535.104.05"),
        ("--driver 535.x", "such as 535.104.05"),
        ("--format yaml", "--format takes"),
        ("--color=sometimes", "--color takes"),
        ("--env PATH", "NAME=VALUE"),
        ("--ignore library-misspelt", "no finding is named"),
        ("--root /absent", "No such file or directory"),
        ("tree", "needs a target"),
        ("help nothing", "no command or finding"),
        ("-o /absent/report", "cannot write /absent/report"),
        ("-o /dev/full", "No space left on device"),
    ],
)
def test_bad_usage_names_the_cause(arguments, message):
    done = cuwhy.run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "arch"),
    [
        ("sm_86", 86),
        ("8.6", 86),
        ("86", 86),
        ("sm_90a", 90),
        ("12.0", 120),
        ("A100", 80),
        ("a10g", 86),
        ("NVIDIA A100-SXM4-80GB", 80),
        ("RTX A1000", 86),
        ("RTX 4090", 89),
        ("L40S", 89),
        ("Tesla T4", 75),
        ("RTX 6000 Ada Generation", 89),
        ("Quadro RTX 6000", 75),
        ("GeForce GTX 1080 Ti", 61),
        ("GH200", 90),
        ("RTX PRO 6000 Blackwell", 120),
        ("Tesla K40m", 35),
        ("RTX 5090", 120),
        ("Quadro RTX 5000", 75),
    ],
)
def test_gpu_spellings(text, arch):
    assert cuwhy.report("--gpu", text)["gpus"][0]["arch"] == f"sm_{arch}"


def test_json_has_the_documented_fields(root):
    report = cuwhy.report("check", root / "bin/bad")
    assert report["schema"] == 1
    assert {"id", "severity", "title", "evidence", "symptom", "fixes"} <= set(report["findings"][0])
    assert set(report["findings"][0]["fixes"][0]) == {"text", "command", "env", "proven", "actions"}
    assert {
        "name",
        "path",
        "needed_by",
        "via",
        "component",
        "version",
        "package",
        "shadowed",
    } <= set(report["objects"][0])
    assert report["objects"][0]["path"] == str(root / "bin/bad")
    assert report.object("libgone.so.1")["path"] is None


def test_a_program_is_found_on_path(root):
    assert cuwhy.report("good", env={"PATH": str(root / "bin")})["objects"][0]["path"] == str(
        root / "bin/good"
    )


def test_a_path_through_the_root_is_accepted(root):
    assert (
        cuwhy.report("--root", root.folder, root / "bin/good")["objects"][0]["path"] == "/bin/good"
    )


def test_a_root_does_not_inherit_the_environment(root):
    assert (
        cuwhy.report("--root", root.folder, "/bin/bad", env={"LD_LIBRARY_PATH": "/sdk"}).status == 1
    )
    assert cuwhy.report(root / "bin/bad", env={"LD_LIBRARY_PATH": str(root / "sdk")}).status == 0


def test_one_unreadable_target_does_not_lose_the_others(root):
    done = cuwhy.run("--format=json", root / "bin/absent", root / "bin/bad")
    assert done.returncode == 2
    assert "bin/absent" in done.stderr
    assert json.loads(done.stdout)["findings"][0]["target"] == str(root / "bin/bad")


def test_this_shells_device_numbers_do_not_judge_another_machine(root):
    assert (
        cuwhy.report("--gpu=A100", root / "bin/good", env={"CUDA_VISIBLE_DEVICES": "3"}).labels
        == []
    )
    assert cuwhy.report("--gpu=A100", root / "bin/good", "--env=CUDA_VISIBLE_DEVICES=3").labels == [
        "error[device-hidden]"
    ]


def test_output_file(root, tmp_path):
    assert cuwhy.run(root / "bin/bad", "-o", tmp_path / "report").stdout == ""
    assert "error[library-missing]" in (tmp_path / "report").read_text()


def test_the_target_is_never_overwritten(root):
    before = (root / "bin/good").read_bytes()
    assert cuwhy.run(root / "bin/good", "-o", root / "bin/good").returncode == 2
    assert (root / "bin/good").read_bytes() == before


def on_terminal(*arguments, env=None):
    reader, writer = pty.openpty()
    cuwhy.run(*arguments, env=env, stdout=writer)
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as terminal:
        return terminal.read(4096).decode()


def test_colour(root):
    assert "\033[" in on_terminal(root / "bin/bad")
    assert "\033[" not in on_terminal(root / "bin/bad", env={"NO_COLOR": "1"})
    assert "\033[" not in on_terminal(root / "bin/bad", "--color", "never")
    assert "\033[" not in cuwhy.run(root / "bin/bad").stdout
    assert "\033[" in cuwhy.run(root / "bin/bad", "--color").stdout


def test_tree_shows_reasons_losers_and_the_search_order(tmp_path):
    root = Root(tmp_path)
    for name in ("a/libcudart.so.12", "b/libcudart.so.12", "sdk/libgone.so"):
        add_file(
            root,
            name,
            {"version": "12.4" if name[0] == "a" else "12.1"} if "cudart" in name else {},
        )
    add_file(root, "app", {"needs": "a/libcudart.so.12 sdk/libgone.so", "rpath": "/a"})
    text = cuwhy.run("tree", "--root", tmp_path, "--env=LD_LIBRARY_PATH=/b", "/app").stdout
    assert "libcudart.so.12 12.4 => /a/libcudart.so.12 [by the RPATH of app]" in text
    assert "unused: /b/libcudart.so.12 (12.1, later, by LD_LIBRARY_PATH)" in text
    assert re.search(
        r"libgone.so => not found.*searched: /a \[rpath\].*searched: /b ", text, re.DOTALL
    )


def test_hostile_names_stay_text(tmp_path):
    folder = tmp_path / os.fsdecode(b"a b'$(touch pwned)\xff")
    root = Root(tmp_path)
    add_file(root, "lib.so", {"soname": "lib\033[2J\u202ex.so"})
    add_file(root, "libok.so", {})
    add_file(root, "app", {"needs": "lib.so libok.so"})
    (tmp_path / "libok.so").rename(tmp_path / "moved")
    folder.mkdir()
    (tmp_path / "app").rename(folder / "app")
    for command in ("check", "tree"):
        text = cuwhy.run(command, folder / "app").stdout
        assert "lib\\x1b[2J\\xe2\\x80\\xaex.so" in text
        assert not re.search("[\033\u202e\udcff]", text)
    assert cuwhy.report(folder / "app").labels == ["error[library-missing]"] * 2


def test_a_printed_fix_is_quoted_for_the_shell(tmp_path):
    folder = tmp_path / "a b'$(touch pwned)"
    root = Root(folder)
    add_file(root, "libok.so", {})
    add_file(root, "app", {"needs": "libok.so"})
    command = cuwhy.report(root / "app")["findings"][0]["fixes"][0]["command"]
    subprocess.run(["sh", "-c", f'{command} && "$0"', root / "app"], cwd=tmp_path, check=True)
    assert not (tmp_path / "pwned").exists()


def test_help():
    assert "exit status" in cuwhy.run("--help").stdout
    assert cuwhy.run("help", "tree").stdout == cuwhy.run("tree", "--help").stdout
    assert "cuBLASLt" in cuwhy.run("help", "library-mixed-releases").stdout
    assert re.fullmatch(
        r"cuwhy \d+\.\d+\.\d+\ntables of 20\d\d-\d\d-\d\d, up to CUDA \d+\.\d+ and driver \d+\n",
        cuwhy.run("--version").stdout,
    )


@pytest.mark.skipif(cuwhy.IS_SANITIZED, reason="sanitizer builds are dynamic")
def test_it_works_alone_and_under_broken_libraries(tmp_path):
    (tmp_path / "libc.so.6").write_text("broken")
    assert (
        cuwhy.run("help", env={"LD_LIBRARY_PATH": str(tmp_path), "LD_PRELOAD": "libc.so.6"}).stderr
        == ""
    )
    empty = Root(tmp_path / "empty", libraries=())
    shutil.rmtree(empty / "lib64")
    empty.place("cuwhy", cuwhy.BINARY)
    assert "no problems found" in empty.run("/cuwhy").stdout
