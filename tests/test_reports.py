"""Markdown and HTML, hidden names, and output that cannot be written."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from support import cuwhy, hostile, runs
from support.root import Root, require
from support.scenario import add_file

SAVED = sorted((cuwhy.PROJECT / "tests/snapshots").glob("*/*.json"))
FORMATS = ["text", "json", "markdown", "html"]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    @property
    def broken(self):
        return [own["data-layer"] for _, own in self.elements if "broken" in own.get("class", "")]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_every_finding_is_in_every_format(path):
    page = Page(cuwhy.run("--format=html", path).stdout)
    markdown = cuwhy.run("--format=markdown", path).stdout
    report = cuwhy.report(path)
    assert bool(page.broken) == bool(report.alarms)
    for finding in report["findings"]:
        assert all(text in page.text for text in [finding["title"], *finding["evidence"]])
        assert f"{finding['severity']}[{finding['id']}]" in markdown


@pytest.mark.parametrize(
    ("files", "arguments", "layers"),
    [
        ({}, [], []),
        ({"usr/lib/libfoo.so": {"kind": "absent"}}, [], ["Libraries"]),
        ({"usr/lib/libcudart.so.12": {"text": "junk"}}, [], ["Runtime"]),
        ({}, ["--driver=470.82.01"], ["Driver"]),
        ({}, ["--driver=550.54.15", "--gpu=H100"], ["GPU"]),
        ({"usr/lib/libfoo.so": {"kind": "absent"}}, ["--gpu=H100"], ["Libraries", "GPU"]),
    ],
)
def test_the_broken_link_is_marked(tmp_path, files, arguments, layers):
    root = Root(tmp_path)
    sound = {"usr/lib/libfoo.so": {}, "usr/lib/libcudart.so.12": {"version": "12.4"}}
    for name, spec in sound.items():
        add_file(root, name, spec)
    add_file(root, "app", {"needs": " ".join(sound), "gpu": ["sm_80"]})
    for name, spec in files.items():
        (root / name).unlink()
        add_file(root, name, spec)
    done = cuwhy.run("--format=html", "--root", tmp_path, "/app", *arguments)
    assert Page(done.stdout).broken == layers


def test_names_stay_text_in_markdown(tmp_path):
    for command in hostile.commands(tmp_path):
        done = cuwhy.run(*command, "--format=markdown", "--color=always")
        tokens = MarkdownIt().parse(done.stdout)
        holders = {token.type for token in tokens if hostile.MARK in token.content}
        assert holders <= {"fence"} and (holders or command[0] == "diff")
        assert "\033" not in done.stdout and tokens[-2].content.startswith("<sub>cuwhy ")


def test_names_stay_text_in_html(tmp_path):
    for command in hostile.commands(tmp_path):
        page = Page(cuwhy.run(*command, "--format=html").stdout)
        assert hostile.MARK in page.text
        for tag, own in page.elements:
            assert tag not in ("script", "img", "link")
            assert not [name for name in own if name.startswith("on") or name == "src"]
            assert own.get("href", "#").startswith("#")


@pytest.mark.parametrize(
    "flags",
    [[f"--format={form}", "--redact"] for form in FORMATS] + [["--format=markdown"]],
    ids=" ".join,
)
def test_names_are_hidden(tmp_path, flags):
    root = Root(tmp_path / "alice")
    for place in ("home/al", "home/albert", socket.gethostname()):
        add_file(root, f"{place}/libcudart.so.12", {"version": "12.4"})
    add_file(root, "app", {"needs": "home/al/libcudart.so.12"})
    path = ":".join(str(root / place) for place in ("home/al", "home/albert", socket.gethostname()))
    env = {"USER": "alice", "LD_LIBRARY_PATH": path}
    names = rf"\balice\b|/al\b|bert\b|\b{re.escape(socket.gethostname())}\b"
    assert len(set(re.findall(names, cuwhy.run("tree", root / "app", env=env).stdout))) == 4
    hidden = cuwhy.run("tree", root / "app", *flags, env=env).stdout
    assert "libcudart.so.12" in hidden and not re.findall(names, hidden)


@pytest.mark.parametrize(
    ("start", "name", "is_hidden"),
    [
        ("gpunode7:4001:4002 [0] NCCL WARN", "gpunode", True),
        ("[gpunode7.lab.example:04001]", "gpunode", True),
        ("[1699.5] [gpunode7:4001 :0]", "gpunode", True),
        ("srun: error: gpunode7: task 0:", "gpunode", True),
        ("carol@gpunode7:~$ ./app;", "carol", True),
        ("carol@gpunode7:~$ ./app;", "gpunode", True),
        ("[solver.cc:135]", "solver", False),
        ("[rank0:135]", "rank0", False),
        ("failed on node with rank 3:", "with", False),
        ("alice@box:~$ ./app\n/scratch/alice/app:", "alice", True),
        ("srun: error: gpu017: task 0\nON gpu017:", "gpu017", True),
        ("abc17:1:2 [0] closed by abc18.corp.example.com<1>", "corp", True),
        ("/global/homes/a/alice/x /home/users/bob/x", "alice", True),
        ("/home/CORP/carol/x", "carol", True),
        ("/scratch/erin/x from /home/erin/x", "erin", True),
        ("(cwd='/home/bob'), see", "'), see", False),
    ],
)
def test_names_in_a_log_are_hidden(start, name, is_hidden):
    log = f"{start} CUDA error: no kernel image is available for execution on the device\n"
    assert name in cuwhy.run("explain", input=log).stdout
    assert (name not in cuwhy.run("explain", "--format=markdown", input=log).stdout) == is_hidden


@pytest.mark.parametrize("user", ["app", "nccl", "pip", "so", "a", "library", "mixed", "cublas"])
def test_a_name_that_is_also_a_word_garbles_nothing(tmp_path, user):
    env = {"USER": user, "HOME": "/tmp"}
    for name in ("h100-verify-mixed-cublas", "h100-run-pytorch"):
        path = SAVED[0].parent / f"{name}.json"
        for command in ("snapshot", "check"):
            arguments = command, shutil.copy(path, tmp_path / "s.json").name, "--redact"
            hidden = cuwhy.run(*arguments, env=env, cwd=tmp_path)
            assert hidden.stdout == cuwhy.run(*arguments, cwd=tmp_path).stdout != ""


def test_hosts_of_two_domains_stay_apart(tmp_path):
    saved = json.loads((SAVED[0].parent / "machine.json").read_text())
    for side in ("east", "west"):
        (tmp_path / "s.json").write_text(json.dumps(saved | {"host": f"gpu1.{side}.example.com"}))
        cuwhy.run("snapshot", tmp_path / "s.json", "--redact", "-o", f"{tmp_path}/out/")
    assert [
        bool(re.fullmatch(r"host-\w{8}-1", path.stem)) for path in (tmp_path / "out").iterdir()
    ] == [True, True]


def test_a_traced_program_goes_by_its_name():
    report = runs.start(
        "--format=markdown", "--", "true", stderr=subprocess.PIPE, text=True
    ).communicate()[1]
    assert "\ntrue:\n" in report


def test_hidden_nodes_still_form_ranges(tmp_path):
    saved = json.loads((SAVED[0].parent / "machine.json").read_text())
    for number in range(1, 21):
        saved["host"] = f"gpunode{number:02}"
        saved["machine"]["driver"] = "535.104.05" if number == 7 else "550.54.15"
        (tmp_path / f"{saved['host']}.json").write_text(json.dumps(saved))
    (tmp_path / "gpunode21.json").write_text('{"cuwhy_snapshot"')
    hidden = cuwhy.run("diff", tmp_path, "--format=markdown").stdout
    assert re.search(r"host-\w{8}-\[01-06,08-20\]", hidden) and "gpunode" not in hidden


WRITERS = [[SAVED[0], f"--format={form}"] for form in FORMATS]
WRITERS += [
    ["diff", *SAVED[:2]],
    ["snapshot"],
    ["help", "findings"],
    ["help", "notices"],
    ["--version"],
]


@pytest.mark.parametrize("arguments", WRITERS, ids=lambda words: str(words[-1]).split("/")[-1])
def test_a_full_disk_and_a_closed_pipe(arguments):
    with open("/dev/full", "w") as full:
        done = cuwhy.run(*arguments, stdout=full)
    assert (done.returncode, done.stderr.count("No space left on device")) == (2, 1)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [cuwhy.BINARY, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_an_unprivileged_user(tmp_path):
    """With no home, in a folder that it cannot write to."""
    prefix = []
    if os.geteuid() == 0:
        require("setpriv")
        prefix = [shutil.which("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
    with open(cuwhy.BINARY) as program:

        def run(*arguments):
            command = [*prefix, f"/proc/self/fd/{program.fileno()}", *arguments]
            return subprocess.run(
                command,
                env=runs.ENV | {"HOME": "/nonexistent", "ASAN_OPTIONS": "detect_leaks=0"},
                cwd="/",
                pass_fds=[program.fileno()],
                capture_output=True,
                text=True,
                check=False,
            )

        for arguments in (
            ["sh"],
            ["tree", "sh"],
            ["fix", "sh"],
            ["snapshot", "sh"],
            ["diff", "sh", "sh"],
        ):
            done = run(*arguments)
            assert (done.returncode, done.stderr) == (0, "")
        assert "exited with status 0" in run("run", "--", "true").stderr
        for arguments in (
            ["sh", "-o", "/report"],
            ["snapshot", "-o", "/saved.json"],
            ["--pid", "1"],
        ):
            done = run(*arguments)
            assert (done.returncode, "Permission denied" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_alone(is_terminal):
    reader, writer = pty.openpty() if is_terminal else os.pipe()
    process = subprocess.Popen(
        [cuwhy.BINARY, "explain"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=writer
    )
    os.close(writer)
    shown = []

    def collect():
        with contextlib.suppress(OSError):
            while piece := os.read(reader, 4096):
                shown.append(piece)

    (collector := threading.Thread(target=collect)).start()
    for _ in range(3):
        process.stdin.write(b"step 17 loss=0.25\n" * 150000)
        time.sleep(0.5)
    process.stdin.close()
    process.wait()
    collector.join()
    text = b"".join(shown)
    assert (
        (b"MiB of the log read" in text and text.endswith(b"\r\033[K")) if is_terminal else not text
    )
