"""Completions, in the real shells."""

import os
import pty
import select
import time
from pathlib import Path

import pytest
from support import cuwhy
from support.root import require

SHELLS = {
    "bash": (["bash", "--norc"], "source <(cuwhy completion bash)"),
    "zsh": (["zsh", "-f"], "autoload compinit; compinit -u -D; source <(cuwhy completion zsh)"),
    "fish": (["fish", "--no-config"], "cuwhy completion fish | source"),
}
# What is typed before the tab, and what the line must become.
CASES = [
    ("cuwhy snaps", "snapshot"),
    ("cuwhy verify --dev", "--device"),
    ("cuwhy --format mark", "markdown"),
    ("cuwhy --format=mark", "--format=markdown"),
    ("cuwhy help no-ker", "no-kernel-image"),
    ("cuwhy tree my-sol", "my-solver"),
    ("cuwhy my-sol", "my-solver"),
]


def read_until(terminal, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted.encode() not in seen:
        assert time.monotonic() < deadline, seen
        if select.select([terminal], [], [], 1)[0]:
            seen += os.read(terminal, 4096)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes(tmp_path, shell):
    require(shell)
    command, setup = SHELLS[shell]
    (tmp_path / "my-solver").touch()
    path = f"{Path(cuwhy.BINARY).parent}:/usr/bin:/bin"
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(tmp_path)
        os.execvpe(shell, command, {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100"})
    try:
        os.write(terminal, f"{setup}; echo rea''dy\n".encode())
        read_until(terminal, "ready")
        for typed, wanted in CASES:
            # Ctrl-A goes to the start of the line, to print it instead of running it.
            os.write(terminal, f"{typed}\t\x01echo go''t \n".encode())
            read_until(terminal, f"got {typed.rpartition(' ')[0]} {wanted}")
    finally:
        os.close(terminal)
        os.waitpid(pid, 0)


@pytest.mark.parametrize("words", [["tree", "--dev"], ["run", "app", "--for"], ["-o", "che"]])
def test_what_does_not_fit_is_not_offered(words):
    assert cuwhy.run("completion", "words", "--", *words).stdout == ""
