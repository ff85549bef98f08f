"""A command behaves under `cuwhy run` as it does without."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import cuwhy, runs
from support.root import require
from support.runs import QUIET, compile_c, start, traced

PIPE = subprocess.PIPE
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }'


@pytest.mark.parametrize(
    ("script", "status"), [("true", 0), ("exit 7", 7), ("exit 255", 255), ("kill -SEGV $$", -11)]
)
def test_exit_status(script, status):
    report = traced("sh", "-c", script)
    assert (report.status, report.labels, report.stderr) == (status, [], "")


@pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_start(command, status):
    process = start(command, stderr=PIPE, text=True)
    assert f"cannot run {command}" in process.communicate()[1]
    assert process.returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a command"),
        (["--timeout", "0", "true"], "above 0"),
        (["--timeout", "soon", "true"], "above 0"),
        (["--root", "/", "true"], "on this machine"),
        (["--hang-after=1", "--no-capture", "true"], "does not go with"),
        (["-o", "/no/such/file", "touch", "ran"], "cannot write"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    done = cuwhy.run("run", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_the_commands_options_are_its_own():
    output, report = start("echo", "-v", "--strict", stdout=PIPE, stderr=PIPE).communicate()
    assert output == b"-v --strict\n"
    assert b"echo: exited with status 0" in report


def test_bytes_pass_unchanged():
    data = random.Random(1).randbytes(12 << 20)
    process = start(*QUIET, "tee", "/dev/stderr", stdin=PIPE, stdout=PIPE, stderr=PIPE)
    assert process.communicate(data) == (data, data)


def test_one_pipe_keeps_its_order():
    script = "for i in $(seq 300); do echo out $i; echo err $i >&2; done"
    process = start(*QUIET, "sh", "-c", script, stdout=PIPE, stderr=subprocess.STDOUT)
    expected = subprocess.check_output(["sh", "-c", script], stderr=subprocess.STDOUT)
    assert process.communicate()[0] == expected


def test_a_file_stays_a_file_and_is_read(tmp_path):
    log = tmp_path / "log"
    log.write_text("CUDA error: an illegal memory access was encountered\n")
    script = "test -f /dev/stdout && echo 'CUDA error: no kernel image is available for execution on the device'; exit 1"
    with log.open("a") as file:
        report = start("sh", "-c", script, stdout=file, stderr=PIPE, text=True).communicate()[1]
    assert re.findall(r"^\w+\[.*\]", report, re.MULTILINE) == ["error[no-kernel-image]"]
    assert len(log.read_text().splitlines()) == 2


def test_a_closed_pipe_reaches_the_command():
    process = start(*QUIET, "yes", stdout=PIPE)
    process.stdout.read(10)
    process.stdout.close()
    assert process.wait(60) == -signal.SIGPIPE


def test_limits_descriptors_and_signals_are_inherited():
    def prepare():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 400))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    extra = os.open("/dev/null", os.O_RDONLY)
    options = {"preexec_fn": prepare, "stdout": PIPE, "pass_fds": [extra]}
    for command in (
        ["grep", "-E", "Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"],
        ["ls", "/proc/self/fd"],
    ):
        plain = subprocess.run(command, check=True, **options).stdout
        assert start(*QUIET, *command, **options).communicate()[0] == plain


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_a_signal_arrives_once(tmp_path, send, number):
    program = compile_c(tmp_path / "count", runs.COUNTS_SIGNALS)
    process = start(*QUIET, program, stdout=PIPE, start_new_session=True)
    process.stdout.readline()
    send(process.pid, number)
    assert process.wait(60) == 11


def test_killing_cuwhy_kills_the_command_and_leaves_nothing(tmp_path):
    process = start("sh", "-c", "echo $$; exec sleep 100", stdout=PIPE, env={"TMPDIR": tmp_path})
    pid = int(process.stdout.readline())
    assert list(tmp_path.iterdir())
    process.kill()
    runs.wait_until(lambda: not runs.is_alive(pid) and not list(tmp_path.iterdir()))


def test_a_daemon_goes_on_undisturbed(tmp_path):
    script = "(while [ ! -e go ]; do sleep 0.1; done; /bin/echo later) &"
    process = start(
        *QUIET, "sh", "-c", script, stdout=PIPE, stderr=PIPE, cwd=tmp_path, env={"TMPDIR": tmp_path}
    )
    assert process.wait(60) == 0
    (tmp_path / "go").touch()
    assert process.communicate() == (b"later\n", b"")
    runs.wait_until(lambda: not list(tmp_path.glob("cuwhy*")))


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_module_stays_as_long_as_a_daemons_later_children(tmp_path, is_killed):
    (tmp_path / "second").write_text("sleep 0.3; /bin/echo later")
    first = "(echo ready; while [ ! -e go ]; do sleep 0.05; done; setsid -f sh second) &"
    script = first + " wait" * is_killed
    process = start(
        *QUIET, "sh", "-c", script, stdout=PIPE, stderr=PIPE, cwd=tmp_path, env={"TMPDIR": tmp_path}
    )
    assert process.stdout.readline() == b"ready\n"
    if is_killed:
        process.kill()
    process.wait(60)
    (tmp_path / "go").touch()
    assert process.communicate() == (b"later\n", b"")
    runs.wait_until(lambda: not list(tmp_path.glob("cuwhy*")))


def test_without_capture_the_output_is_untouched():
    reader, writer = os.pipe()
    start("--no-capture", *QUIET, "readlink", "/proc/self/fd/1", stdout=writer).wait(60)
    assert os.read(reader, 99).decode() == f"pipe:[{os.fstat(writer).st_ino}]\n"


def test_a_loader_that_cannot_find_the_module():
    report = traced("sh", "-c", 'rm "$LD_AUDIT"; /bin/true')
    assert "cannot be loaded as audit interface" in report.stderr
    assert [finding["id"] for finding in report["findings"]] == ["tracing-interfered"]
    assert report["findings"][0]["severity"] == "note"


def test_a_sandbox_that_forbids_the_tracing(tmp_path):
    source = """#include <linux/seccomp.h>
        #include <linux/filter.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(void) {
            struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 1),
                BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
            return execv("/absent", (char *[]){"absent", 0}) + 1;
        }"""
    program = compile_c(tmp_path / "app", source)
    subprocess.run([program], check=True)
    report = traced(program, cwd=tmp_path)
    assert report.status == -signal.SIGSYS
    assert [finding["id"] for finding in report["findings"]] == ["tracing-interfered"]


def test_the_users_own_audit_module_still_runs(tmp_path):
    source = r"""#include <unistd.h>
        unsigned la_version(unsigned version) { return write(1, "theirs\n", 7) > 0; }"""
    module = compile_c(tmp_path / "theirs.so", source)
    report = traced("true", flags=[f"--env=LD_AUDIT={module}"])
    assert (report.stdout, report.object("libc.so.6")["state"]) == ("theirs\n", "loaded")


def test_a_noexec_temporary_folder(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("namespaces are not available")
    mount = f'mount -t tmpfs -o noexec none {tmp_path} && exec "$@"'
    prefix = ["unshare", "-rm", "sh", "-c", mount, "sh"]
    report = traced("sh", "-c", "/bin/true; :", prefix=prefix, env={"TMPDIR": tmp_path})
    assert (report.stderr, report["unchecked"], len(report["processes"])) == ("", [], 2)


def make_setuid(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a program to another user")
    os.chown(compile_c(path, HELLO), 65534, 65534)
    path.chmod(0o4755)


def make_musl(path):
    loader = next(Path("/lib").glob("ld-musl-*.so.1"), None)
    if not loader:
        pytest.skip("musl is not installed")
    source = 'int puts(const char *), fflush(void *); void _exit(int); void _start(void) { puts("hello"); fflush(0); _exit(0); }'
    compile_c(path, source, "-w", "-nostdlib", "-mstackrealign", loader, f"-Wl,-I{loader}")


@pytest.mark.parametrize("in_a_shell", [False, True])
@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda path: compile_c(path, HELLO, "-static"), "linked statically"),
        (make_musl, "musl"),
        (make_setuid, "setuid"),
    ],
)
def test_programs_that_run_untraced(tmp_path, make, why, in_a_shell):
    program = tmp_path / "app"
    make(program)
    report = traced(*(["sh", "-c", f"{program}; :"] if in_a_shell else [program]))
    assert (report.status, report.stdout, report.stderr, report.labels) == (0, "hello\n", "", [])
    assert why in report.text
    assert why in report["processes"][-1]["untraced"]


def test_an_unprivileged_user(tmp_path):
    require("setpriv")
    if os.geteuid() != 0:
        pytest.skip("only root can become another user")
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    dropped = traced(*as_nobody, "echo", "hello")
    assert (dropped.stdout, dropped.stderr) == ("hello\n", "")
    shutil.copy(cuwhy.BINARY, tmp_path)
    tmp_path.chmod(0o755)
    command = [*as_nobody, "./cuwhy", "run", "--timeout=0.5", "sleep", "100"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "nanosleep" in done.stderr) == (124, True), done.stderr
