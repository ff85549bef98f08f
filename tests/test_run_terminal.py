"""A command has its terminal under `cuwhy run` as it does without."""

import os
import signal
import termios

import pytest
from support import cuwhy, runs
from support.runs import QUIET, compile_c
from support.terminal import Terminal


def test_a_terminal_stays_a_terminal():
    script = (
        "test -t 0 -a -t 1 -a -t 2 && stty size <&1; echo ask >&2; read x; echo got $x </dev/tty"
    )

    def talk(*prefix):
        terminal = Terminal(*prefix, "sh", "-c", script)
        terminal.read_until(b"ask\r\n")
        os.write(terminal.master, b"this\n")
        return terminal.read_until(b"got this\r\n"), terminal.process.wait(60)

    assert (
        talk(cuwhy.BINARY, "run", *QUIET) == talk() == (b"31 97\r\nask\r\nthis\r\ngot this\r\n", 0)
    )


def test_a_terminals_size_and_modes_pass_through():
    script = """trap '[ "$(stty size <&2)" = "40 120" ] && exit 5' WINCH
        stty -echo <&1; echo ready; while :; do sleep 0.1; done"""
    terminal = Terminal(cuwhy.BINARY, "run", *QUIET, "sh", "-c", script)
    terminal.read_until(b"ready")
    assert not termios.tcgetattr(terminal.master)[3] & termios.ECHO
    terminal.resize(40, 120)
    assert terminal.process.wait(60) == 5


def test_a_new_size_reaches_the_commands_children():
    script = """trap '[ "$(stty size <&2)" = "40 120" ] && exit 5' WINCH
        echo ready; while :; do sleep 0.05; done"""
    with Terminal(
        cuwhy.BINARY, "run", *QUIET, "sh", "-c", 'sh -c "$0"; exit $?', script
    ) as terminal:
        terminal.read_until(b"ready")
        terminal.resize(40, 120)
        assert terminal.finish() == 5


def test_control_c_at_a_terminal(tmp_path):
    terminal = Terminal(cuwhy.BINARY, "run", compile_c(tmp_path / "count", runs.COUNTS_SIGNALS))
    terminal.read_until(b"ready")
    os.write(terminal.master, b"\x03")
    assert b"main (count)" in terminal.read_until(b"in this run")
    assert terminal.process.wait(60) == 11


PAGER = r"""
    #include <fcntl.h>
    #include <stdio.h>
    #include <termios.h>
    #include <unistd.h>
    int main(void) {
        int keys = open(ttyname(2), O_RDONLY);
        struct termios before, raw;
        char key;
        puts("first");
        tcgetattr(keys, &before);
        raw = before;
        cfmakeraw(&raw);
        tcsetattr(keys, TCSADRAIN, &raw);
        puts("ready");
        if (read(keys, &key, 1) != 1) return 1;
        tcsetattr(keys, TCSADRAIN, &before);
        puts("last");
        return key;
    }"""


def test_a_pager_has_the_real_terminal(tmp_path):
    pager = compile_c(tmp_path / "pager", PAGER)

    def talk(*prefix):
        with Terminal(*prefix, pager) as terminal:
            terminal.read_until(b"ready")
            terminal.type(b"q")
            return terminal.finish(), terminal.seen, terminal.modes()

    alone = talk()
    assert alone[:2] == (ord("q"), b"first\r\nready\nlast\r\n")
    assert talk(cuwhy.BINARY, "run", "-o", tmp_path / "report", "--") == alone
    assert "the later output of pager" in (tmp_path / "report").read_text()


def test_an_untraced_pager_gets_its_keys(tmp_path):
    pager = compile_c(tmp_path / "pager", PAGER, "-static")
    with Terminal(cuwhy.BINARY, "run", *QUIET, pager) as terminal:
        terminal.read_until(b"ready")
        terminal.type(b"q")
        assert terminal.finish() == ord("q")


def test_output_on_a_terminal_is_read_after_a_password():
    script = "stty -echo; stty echo; stty -g <&1; echo 'CUDA error: out of memory'; exit 1"
    with Terminal(cuwhy.BINARY, "run", "sh", "-c", script) as terminal:
        assert terminal.finish() == 1
        assert b"in the output, line 2" in terminal.seen
        assert b"later output" not in terminal.seen


def shell(*prefix):
    terminal = Terminal(*prefix, "bash", "--norc", env=runs.ENV | {"PS1": "$? >"})
    terminal.read_until(b"0 >")
    return terminal


def test_a_shell_has_job_control():
    with shell(cuwhy.BINARY, "run", *QUIET) as terminal:
        terminal.type(b"sh -c 'echo up$?; exec cat'\n")
        terminal.read_until(b"up0")
        terminal.type(b"\x1a")
        terminal.read_until(b"148 >")
        terminal.type(b"exit 3\nexit 3\n")  # the first only warns of the job
        assert terminal.finish() == 3


@pytest.mark.parametrize(
    ("script", "key", "status"),
    [
        ("echo up$?", b"\x1a", 148),
        ("echo up$?; kill -STOP $$", b"", 147),
        ('trap "sleep 0.2; echo tidy$?; kill -STOP $$" TSTP; echo up$?; read x', b"\x1a", 147),
    ],
)
def test_cuwhy_stops_when_the_command_has(script, key, status):
    with shell() as terminal:
        terminal.type(f"{cuwhy.BINARY} run -- sh -c '{script}; read x; exit $x'\n".encode())
        terminal.read_until(b"up0")
        terminal.type(key)
        assert (b"tidy0" in terminal.read_until(b"%d >" % status)) == ("tidy" in script)
        terminal.type(b"fg\n")
        terminal.read_until(b"exit $x'")
        terminal.type(b"7\n7\n")
        terminal.read_until(b"7 >")


def test_cuwhy_goes_on_when_only_the_command_is_continued():
    with Terminal(cuwhy.BINARY, "run", *QUIET, "sh", "-c", "echo $$; kill -STOP $$") as terminal:
        pid = int(terminal.read_until(b"\n"))
        assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
        os.kill(pid, signal.SIGCONT)
        assert terminal.finish() == 0


def test_a_command_in_a_group_of_its_own_may_read_the_terminal():
    with shell() as terminal:
        terminal.type(
            f"{cuwhy.BINARY} run timeout 100 sh -c 'echo up$?; read x; exit $x'\n".encode()
        )
        terminal.read_until(b"up0")
        terminal.type(b"7\n")
        terminal.read_until(b"7 >")
