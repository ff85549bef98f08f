"""What cuwhy could not read or keep is listed as not checked, whatever the kind of target."""

import gzip
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from support import cuwhy, images, runs
from support.jars import pom_text, write_zip
from support.root import Root, lack, require

DENIED = "cannot be read (Permission denied)"
SITE = "env/lib/python{}.{}/site-packages".format(*sys.version_info)


@pytest.fixture
def user() -> list[str]:
    """The prefix of a command that obeys file modes, which root does not."""
    if os.geteuid() != 0:
        return []
    require("setpriv")
    return [str(shutil.which("setpriv")), "--bounding-set=-dac_override,-dac_read_search"]


@pytest.fixture
def tree(tmp_path: Path) -> Iterator[Path]:
    """Targets of many kinds, all healthy."""
    texts = {
        "env/pyvenv.cfg": "home = /usr/bin\nversion = {}.{}\n".format(*sys.version_info),
        f"{SITE}/pack/__init__.py": "",
        f"{SITE}/pack/lib/libown.so": "INPUT(libown.so.1)\n",
        f"{SITE}/more.pth": "",
        "project/main.py": f"#!{tmp_path}/env/bin/python3\nimport own.part\n",
        "project/own/part.py": "",
        "job.sh": f"#!/bin/sh\n{tmp_path}/install/bin/app\n",
        "logs/a.log": "all is well\n",
        "logs/more/b.log": "all is well\n",
        "classes/org/A.class": "",
        "build/CMakeCache.txt": "CMAKE_GENERATOR:INTERNAL=Ninja\n",
        "build/build.ninja": "",
        "install/plugins/a.txt": "",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("env/bin", "install/bin"):
        (tmp_path / folder).mkdir()
    (tmp_path / "env/bin/python3").symlink_to(os.path.realpath(sys.executable))
    for name in ("app", "other"):
        shutil.copy("/bin/true", tmp_path / "install/bin" / name)
    write_zip(tmp_path / "a.jar", {"A.class": ""})
    yield tmp_path
    subprocess.run(["chmod", "-R", "u+rwX", tmp_path], check=True)


def unchecked(report: cuwhy.Report) -> list[str]:
    return [f"{item['what']}: {item['why']}" for item in report["unchecked"]]


@pytest.mark.parametrize(
    ("arguments", "closed", "mode"),
    [
        ("install", "install/bin/other", 0o111),
        ("install", "install/plugins", 0),
        ("install", "install/plugins", 0o111),
        ("install", "install/plugins", 0o444),
        ("env", SITE, 0),
        ("env", "env/lib", 0),
        ("env", "env/pyvenv.cfg", 0),
        ("env", f"{SITE}/more.pth", 0),
        ("env/bin/python3", f"{SITE}/pack", 0),
        ("env/bin/python3", f"{SITE}/pack/lib/libown.so", 0),
        ("project/main.py", "project/own", 0),
        ("job.sh", "install/bin/app", 0o111),
        ("build", "build/build.ninja", 0),
        ("--classpath a.jar:classes", "classes/org", 0),
        ("explain logs", "logs/more", 0),
    ],
)
def test_a_closed_part_is_named_once(
    tree: Path, user: list[str], arguments: str, closed: str, mode: int
) -> None:
    before = unchecked(cuwhy.report(*arguments.split(), prefix=user, cwd=tree))
    assert not [line for line in before if "denied" in line]
    (tree / closed).chmod(mode)
    after = unchecked(cuwhy.report(*arguments.split(), prefix=user, cwd=tree))
    assert [line for line in after if "denied" in line] == [f"{tree / closed}: {DENIED}"]


def test_the_active_environment_and_its_snapshot(tree: Path, user: list[str]) -> None:
    (tree / SITE / "pack").chmod(0)
    cuwhy.run("snapshot", "-o", tree / "s.json", prefix=user, env={"VIRTUAL_ENV": f"{tree}/env"})
    assert f"{tree / SITE}/pack: {DENIED}" in unchecked(cuwhy.report(tree / "s.json"))


def test_the_last_line_claims_only_what_was_judged(tree: Path, user: list[str]) -> None:
    def last_line(*arguments: object) -> str:
        return str(cuwhy.run(*arguments, prefix=user, cwd=tree, input="").stdout.splitlines()[-1])

    assert last_line("install") == "no problems found"
    (tree / "install/plugins").chmod(0)
    cuwhy.run("snapshot", "install", "-o", "s.json", prefix=user, cwd=tree)
    for target in ("install", "s.json"):
        assert last_line(target) == "no fault in the part that could be checked"
    assert DENIED in cuwhy.run("fix", "install", prefix=user, cwd=tree).stdout
    (tree / "requirements.txt").touch()
    assert last_line("requirements.txt") == last_line("explain") == "could not check"


def test_under_another_root(tree: Path, user: list[str]) -> None:
    Root(tree)
    (tree / "install/plugins").chmod(0)
    report = cuwhy.report("--root", tree, "/install", prefix=user)
    assert unchecked(report) == [f"/install/plugins: {DENIED}"]


def test_many_are_folded_and_each_target_has_its_own(tree: Path, user: list[str]) -> None:
    for number in range(40):
        (tree / f"install/closed{number:02}").mkdir(mode=0)
    (line,) = unchecked(cuwhy.report(tree / "install", tree / "env", prefix=user))
    assert line.endswith(f" and 37 more: {DENIED}")


def test_a_closed_folder_outside_the_target_is_no_gap(tree: Path, user: list[str]) -> None:
    (tree / "logs").chmod(0)
    env = dict.fromkeys(["HOME", "PATH", "LD_LIBRARY_PATH", "CUDA_HOME"], f"{tree}/logs/more")
    for target in ("install", "env"):
        assert not unchecked(cuwhy.report(tree / target, prefix=user, env=env))


def test_a_folder_in_which_nothing_was_judged(tree: Path, user: list[str]) -> None:
    (tree / "only").mkdir()
    (tree / "env").rename(tree / "only/one")
    (tree / "install/bin").chmod(0)
    (tree / "classes").chmod(0)
    for folder, cause in (
        ("only", "a Python environment"),
        ("install", DENIED),
        ("classes", DENIED),
    ):
        done = cuwhy.run(tree / folder, prefix=user)
        assert done.returncode == 2
        assert "nothing in it could be judged" in done.stderr and cause in done.stderr


def test_only_links_that_leave_the_folder_are_gaps(tree: Path) -> None:
    (tree / "install/sbin").symlink_to("bin")
    (tree / "install/bin/same").symlink_to("app")
    assert not unchecked(cuwhy.report(tree / "install"))
    (tree / "install/bin/ls").symlink_to("/bin/ls")
    (tree / "install/more").symlink_to(tree / "env")
    (line,) = unchecked(cuwhy.report(tree / "install"))
    assert line.startswith("bin/ls and more: links out of the folder")


def test_a_file_that_is_longer_than_its_limit(tree: Path) -> None:
    (tree / SITE / "more.pth").write_text("# a comment\n" * 100_000)
    (line,) = unchecked(cuwhy.report(tree / "env"))
    assert line.startswith(f"{tree / SITE}/more.pth: only the first 1 MiB")


@pytest.mark.parametrize(
    ("name", "start", "line", "most", "lost"),
    [
        ("requirements.txt", "", "--extra-index-url https://example.org/{}", 50, "later indexes"),
        ("Dockerfile", "FROM ubuntu:22.04\n", "ENV A{}=1", 1000, "later variables"),
        ("requirements.txt", "", "torch!=0.{}", 400, "400 entries"),
    ],
)
def test_a_count_that_passes_its_limit(
    tmp_path: Path, name: str, start: str, line: str, most: int, lost: str
) -> None:
    for count in (most - 10, most + 1):
        lines = [line.format(number) for number in range(count)]
        (tmp_path / name).write_text(start + "\n".join(lines))
        assert (lost in cuwhy.report(tmp_path / name).text) == (count > most)


@pytest.mark.parametrize(
    ("script", "is_lost"),
    [
        ("/bin/ls /", False),
        ('cat /dev/zero > "$TMPDIR/fill"; /bin/ls /', True),
        ('cat /dev/zero > "$TMPDIR/fill"; /bin/ls /; rm "$TMPDIR/fill"; /bin/ls /', True),
        ('cat /dev/zero > "$TMPDIR/fill"; /bin/ls /absent', True),
    ],
)
def test_a_run_that_fills_its_temporary_folder(tmp_path: Path, script: str, is_lost: bool) -> None:
    require("unshare")
    mount = 'mount -t tmpfs -o size=1m none "$0" && TMPDIR="$0" exec "$@"'
    prefix = ["unshare", "-rm", "sh", "-c", mount, str(tmp_path)]
    if subprocess.run([*prefix, "true"], check=False).returncode:
        lack("a small file system cannot be mounted here")
    report = runs.traced("sh", "-c", script, prefix=prefix)
    assert (f"could not all be written in {tmp_path}; set TMPDIR" in report.text) == is_lost
    assert not report.alarms


def test_a_run_whose_files_may_not_grow() -> None:
    report = runs.traced("sh", "-c", "ulimit -f 1; exec /bin/true")
    assert report.status == 0
    assert "could not all be written" in report.text


CLEAN, PARTLY = "no problems found", "no fault in the part that could be checked"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def outcome(*arguments: object, **options: Any) -> tuple[str, str]:
    """What was not checked, and the last line."""
    lines = unchecked(cuwhy.report(*arguments, **options))
    return "\n".join(lines), cuwhy.run(*arguments, **options).stdout.splitlines()[-1]


def add_wheel(tree: Path, record: str = "pack/__init__.py,,\n") -> Path:
    info = tree / SITE / "pack-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: pack\nVersion: 1.0\n")
    (info / "RECORD").write_text(record)
    return info


@pytest.mark.parametrize("target", ["env", "install", "a.jar"])
@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "it is empty"),
        (bytes(5000), "not an ELF file"),
        (LFS, "Git LFS"),
        (b"/* Use the shared library. */\nGROUP ( libx.so.1 )\n", None),
        (b"\xcf\xfa\xed\xfe" + bytes(100), None),
    ],
    ids=["empty", "zeros", "lfs", "linker script", "macOS"],
)
def test_a_library_that_is_none(tree: Path, target: str, content: bytes, why: str | None) -> None:
    for folder in (f"{SITE}/pack/lib", "install/plugins"):
        (tree / folder / "libx.so").write_bytes(content)
        (tree / folder / "libx.so.1.hmac").write_text("00")
    with zipfile.ZipFile(tree / "a.jar", "a") as jar:
        jar.writestr("linux/libx.so", content)
    lines, last = outcome(tree / target)
    if why:
        assert ("libx.so: " in lines, why in lines, "hmac" in lines) == (True, True, False)
    assert last == (PARTLY if why else CLEAN)


@pytest.mark.parametrize("target", ["env", "install"])
@pytest.mark.parametrize(
    ("name", "leads_to", "is_lost"),
    [
        ("libx.so.1", "libx.so.1.2", True),
        ("libx.so", "/absent/libx.so", True),
        ("libx.so", "libx.so.1", False),
        ("libcuda.so.1", "libcuda.so.550.54", False),
    ],
)
def test_a_link_to_nothing(
    tree: Path, target: str, name: str, leads_to: str, is_lost: bool
) -> None:
    for folder in (f"{SITE}/pack/lib", "install/plugins"):
        (tree / folder / name).symlink_to(leads_to)
    lines, last = outcome(tree / target)
    assert (name in lines, last) == (is_lost, PARTLY if is_lost else CLEAN)


@pytest.mark.parametrize(
    ("listed", "installer", "last"),
    [
        ("pack/lib/libx.so.1", "pip", PARTLY),
        ("pack/tests/libx.so.1", "pip", CLEAN),
        ("pack/lib/libx.so.1", "conda", CLEAN),
    ],
)
def test_a_deleted_library(tree: Path, listed: str, installer: str, last: str) -> None:
    (add_wheel(tree, f"{listed},sha256=AA,9\n") / "INSTALLER").write_text(installer)
    lines, said = outcome(tree / "env")
    assert ("libx.so.1: its package lists it" in lines, said) == (last == PARTLY, last)


def test_a_library_that_was_shipped_empty(tree: Path) -> None:
    add_wheel(tree, "pack/lib/libx.so,sha256=AA,0\n")
    (tree / SITE / "pack/lib/libx.so").touch()
    assert outcome(tree / "env") == ("", CLEAN)


@pytest.mark.parametrize("name", ["RECORD", "METADATA"])
def test_an_empty_record(tree: Path, name: str) -> None:
    info = add_wheel(tree)
    assert outcome(tree / "env") == ("", CLEAN)
    (info / name).write_text("")
    lines, last = outcome(tree / "env")
    assert (name in lines, last) == (True, PARTLY)


def test_a_cut_conda_record(tmp_path: Path) -> None:
    (tmp_path / "conda-meta").mkdir()
    for text, last in (('{"files": []}', CLEAN), ('{"files": ["a', PARTLY)):
        (tmp_path / "conda-meta/pack-1.0-0.json").write_text(text)
        assert outcome(tmp_path)[1] == last


def test_a_module_whose_pom_is_cut(tmp_path: Path) -> None:
    (tmp_path / "pom.xml").write_text(
        pom_text("g:a:1", xml="<modules><module>m</module></modules>")
    )
    (tmp_path / "m").mkdir()
    for text, last in ((pom_text("g:m:1"), CLEAN), ("<project><a", PARTLY)):
        (tmp_path / "m/pom.xml").write_text(text)
        assert outcome(tmp_path)[1] == last


def test_cut_compile_commands(tree: Path) -> None:
    (tree / "build/CMakeFiles").mkdir()
    (tree / "build/CMakeFiles/cmake.check_cache").touch()
    (tree / "build/cmake_install.cmake").touch()
    before = outcome(tree / "build")[1]
    (tree / "build/compile_commands.json").write_text('[{"directory": "/", "comm')
    lines, last = outcome(tree / "build")
    assert (before, "the compile commands" in lines, last) == (CLEAN, True, PARTLY)


def test_an_empty_jar_beside_programs(tree: Path) -> None:
    shutil.copy(tree / "a.jar", tree / "install/a.jar")
    assert outcome(tree / "install") == ("", CLEAN)
    (tree / "install/a.jar").write_text("")
    assert outcome(tree / "install")[1] == PARTLY
    write_zip(tree / "install/a.jar", {})
    assert outcome(tree / "install") == (f"{tree}/install/a.jar: it holds no files", PARTLY)


def test_a_venv_without_its_packages(tree: Path) -> None:
    shutil.rmtree(tree / SITE)
    lines, last = outcome(tree / "env")
    assert ("site-packages" in lines, last) == (True, PARTLY)
    (tree / SITE).mkdir()
    assert outcome(tree / "env") == ("", CLEAN)


def test_wheels_and_images_in_a_folder(tree: Path) -> None:
    (tree / "install/data.tar").write_bytes(images.tar_bytes({"a.csv": b"1"}))
    assert outcome(tree / "install") == ("", CLEAN)
    image = images.tar_bytes({"manifest.json": b"[]"})
    (tree / "install/a.tar").write_bytes(image)
    (tree / "install/b.tar.gz").write_bytes(gzip.compress(image))
    write_zip(tree / "install/c-1-py3-none-any.whl", {"c.py": ""})
    assert outcome(tree / "install")[0].startswith("a.tar, b.tar.gz and c-1-py3-none-any.whl: ")


@pytest.mark.parametrize(
    "arguments", ["b.jar", "--classpath a.jar:lib/c.jar", "--classpath a.jar:lib/*"]
)
def test_a_class_path_into_a_closed_folder(tree: Path, user: list[str], arguments: str) -> None:
    write_zip(tree / "b.jar", {"META-INF/MANIFEST.MF": "Class-Path: lib/c.jar absent/d.jar\n"})
    (tree / "lib").mkdir()
    shutil.copy(tree / "a.jar", tree / "lib/c.jar")
    assert outcome(*arguments.split(), prefix=user, cwd=tree) == ("", CLEAN)
    (tree / "lib").chmod(0)
    assert outcome(*arguments.split(), prefix=user, cwd=tree) == (f"{tree}/lib: {DENIED}", PARTLY)


@pytest.mark.parametrize("closed", ["deps", "deps/lib"])
def test_a_closed_folder_on_a_runpath(tree: Path, user: list[str], closed: str) -> None:
    (tree / "deps/lib").mkdir(parents=True)
    library = tree / "deps/lib/libx.so"
    runs.compile_c(library, "int x;", "-shared", "-Wl,-soname,libx.so")
    for name, flags in (("needs", ["-Wl,--no-as-needed", library]), ("plain", [])):
        runs.compile_c(tree / name, "int main(void) {}", f"-Wl,-rpath,{library.parent}", *flags)
    (tree / closed).chmod(0)
    assert outcome(tree / "needs", prefix=user)[0] == f"{tree / closed}: {DENIED}"
    assert outcome(tree / "plain", prefix=user) == ("", CLEAN)


def test_a_link_into_a_closed_folder(tree: Path, user: list[str]) -> None:
    (tree / "install/bin/more").symlink_to("../../logs/more/b.log")
    (tree / "logs").chmod(0)
    assert outcome(tree / "install", prefix=user) == (f"{tree}/logs: {DENIED}", PARTLY)


@pytest.mark.parametrize("arguments", ["install", "env", "project/main.py", "explain logs"])
def test_closed_folders_that_lose_nothing(tree: Path, user: list[str], arguments: str) -> None:
    for folder in ("install", SITE, f"{SITE}/pack", "project/own", "logs"):
        for name in ("lost+found", "__pycache__"):
            (tree / folder / name).mkdir(mode=0)
    assert "denied" not in outcome(*arguments.split(), prefix=user, cwd=tree)[0]


@pytest.mark.parametrize("way", ["file", "gzip"])
@pytest.mark.parametrize(("size", "message"), [(0, "it is empty"), (50000, "zeros"), (1024, None)])
def test_a_layer_without_files(tmp_path: Path, way: str, size: int, message: str | None) -> None:
    files = images.docker_files([{"etc/a": b"a"}], {})
    files[next(name for name in files if name.endswith(".tar"))] = bytes(size)
    data = images.tar_bytes(files)
    (tmp_path / "image").write_bytes(gzip.compress(data) if way == "gzip" else data)
    done = cuwhy.run(tmp_path / "image")
    if message:
        assert (done.returncode, message in done.stderr) == (2, True)
    else:
        assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "could not check")


def test_an_apptainer_image_in_which_nothing_was_judged(tmp_path: Path) -> None:
    (tmp_path / ".singularity.d/env").mkdir(parents=True)
    assert outcome(tmp_path)[1] == "could not check"


SPAWN = "import os; os.waitpid(os.posix_spawn({!r}, ['app'], {}), 0)"


@pytest.mark.parametrize(
    ("command", "is_lost"),
    [
        (["env", "-i", "./app"], True),
        (["env", "-i", "./script"], True),
        (["env", "-i", "PATH=.", "app"], True),
        (["sh", "-c", "./app; env -i ./app; ./app"], True),
        ([sys.executable, "-S", "-c", SPAWN.format("./app", "{}")], True),
        ([sys.executable, "-S", "-c", SPAWN.format("./script", "os.environ")], False),
        (["env", "A=1", "./script"], False),
        (["sh", "-c", "env -i absent; :"], False),
        (["sh", "-c", "env ./orphan; :"], False),
    ],
)
def test_a_program_whose_environment_was_cleared(
    tmp_path: Path, command: list[str], is_lost: bool
) -> None:
    shutil.copy("/bin/true", tmp_path / "app")
    for name, interpreter in (("script", "/bin/sh"), ("orphan", "/absent")):
        (tmp_path / name).write_text(f"#!{interpreter}\n")
        (tmp_path / name).chmod(0o755)
    text = cuwhy.run("run", "--", *command, cwd=tmp_path).stderr
    assert ("untraced" in text, PARTLY in text) == (is_lost, is_lost)


def test_a_call_of_ldconfig_loses_nothing() -> None:
    text = cuwhy.run("run", "--", "sh", "-c", "/sbin/ldconfig -p; :").stderr
    assert (CLEAN in text, "ldconfig" in text) == (True, False)
