"""A command behaves under `cuwhy run` as it does without."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from support import cuwhy, runs, tls
from support.root import LOADER, require
from support.runs import compile_c, start, traced
from support.terminal import Terminal

PIPE = subprocess.PIPE
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }'
QUIET = ["-o", "/dev/null", "--"]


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


COUNTS_SIGNALS = r"""
    #include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    static volatile int count;
    static void note(int number) { count++; }
    int main(void) {
        signal(SIGUSR1, note), signal(SIGTERM, note), signal(SIGINT, note);
        /* Inside puts, main would be too deep for the report to show. */
        if (write(1, "ready\n", 6) != 6) return 1;
        while (!count) usleep(1000);
        for (int i = 0; i < 500; i++) usleep(1000);
        return 10 + count;
    }"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_a_signal_arrives_once(tmp_path, send, number):
    program = compile_c(tmp_path / "count", COUNTS_SIGNALS)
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
    terminal = Terminal(cuwhy.BINARY, "run", compile_c(tmp_path / "count", COUNTS_SIGNALS))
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


def test_without_capture_the_output_is_untouched():
    reader, writer = os.pipe()
    start("--no-capture", *QUIET, "readlink", "/proc/self/fd/1", stdout=writer).wait(60)
    assert os.read(reader, 99).decode() == f"pipe:[{os.fstat(writer).st_ino}]\n"


def test_static_tls_at_the_start(tmp_path):
    for user in tls.USERS:
        report = traced(tls.at_start(tmp_path / user, user, 20_000))
        assert (report.status, report.stderr, report["unchecked"]) == (3, "", []), user
        assert [len(report["processes"]), report.object("libbig.so")["state"]] == [1, "loaded"]


@pytest.mark.parametrize("way", ["link", "script", "loader"])
def test_a_program_cannot_tell_that_it_started_again(tmp_path, way):
    source = r"""#include <stdio.h>
        #include <string.h>
        #include <sys/auxv.h>
        #include <sys/prctl.h>
        int touch(void);
        int main(int count, char **words, char **settings) {
            char name[17] = "";
            prctl(PR_GET_NAME, name);
            printf("%s %s\n", name, (char *)getauxval(AT_EXECFN));
            while (*words) puts(*words++);
            for (; *settings; settings++)
                if (strncmp(*settings, "LD_AUDIT=", 9) && strncmp(*settings, "CUWHY_TRACE=", 12))
                    puts(*settings);
            unsigned long *entry = (unsigned long *)settings + 1;
            while (*entry && *entry != AT_PAGESZ) entry += 2;
            printf("%lu\n", entry[1]);
            return touch();
        }"""
    program = compile_c(tmp_path / "app", source, *tls.library(tmp_path, "big", 20_000))
    (tmp_path / "link").symlink_to(program)
    (tmp_path / "script").write_text(f"#!{program} -x\n")
    (tmp_path / "script").chmod(0o755)
    command = [LOADER, "--argv0", "other", program] if way == "loader" else [tmp_path / way]
    env = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=0x400"}
    alone = subprocess.check_output([*command, "a", ""], env=runs.ENV | env, text=True)
    report = traced(*command, "a", "", env=env)
    assert (report.stdout, report.object("libbig.so")["state"]) == (alone, "loaded")


@pytest.mark.parametrize("at_start", [8, 20_000])
@pytest.mark.parametrize(
    ("opened", "labels"), [(1500, []), (2500, ["error[static-tls-exhausted]"])]
)
def test_dlopen_has_as_much_static_tls_as_alone(tmp_path, at_start, opened, labels):
    command = [tls.opener(tmp_path, at_start), tls.library(tmp_path, "late", opened)[0]]
    alone = subprocess.run(command, capture_output=True, text=True, check=False)
    report = traced(*command)
    assert (report.status, report.stdout, report.labels) == (alone.returncode, alone.stdout, labels)


def test_an_opened_library_reaches_the_tls_of_one_from_the_start(tmp_path):
    report = traced(tls.opener(tmp_path, 20_000, tls.DYNAMIC), tls.reacher(tmp_path)[0])
    assert (report.status, report.stdout, report["unchecked"]) == (0, "", [])


def test_an_allocator_has_static_tls(tmp_path):
    source = """void *__libc_malloc(unsigned long); static __thread volatile int calls;
        void *malloc(unsigned long size) { calls++; return __libc_malloc(size); }"""
    shim = compile_c(tmp_path / "libshim.so", source)
    report = traced("env", f"LD_PRELOAD={shim}", "sh", "-c", "echo fine")
    assert (report.status, report.stdout, report["unchecked"]) == (0, "fine\n", [])


def test_an_allocator_is_not_called_before_it_is_ready(tmp_path):
    source = """void *__libc_calloc(unsigned long, unsigned long), *dlopen(const char *, int);
        static void *(*volatile next)(unsigned long, unsigned long);
        static volatile int calls;
        void *calloc(unsigned long count, unsigned long size) { calls++; return next(count, size); }
        int main(void) { next = __libc_calloc; return dlopen("libm.so.6", 2) && calls ? 3 : 4; }"""
    report = traced(compile_c(tmp_path / "app", source))
    assert (report.status, report["unchecked"]) == (3, [])


def test_tls_that_is_too_aligned_for_auditing_runs_untraced(tmp_path):
    report = traced(tls.at_start(tmp_path, "library", 8, alignment=4096))
    assert (report.status, report.stderr, report.labels) == (3, "", [])
    assert "libbig.so needs more static TLS" in report.text


def test_tracing_takes_the_blame_for_a_dlopen_that_it_broke(tmp_path):
    command = [tls.opener(tmp_path, 8, tls.DYNAMIC, alignment=4096), tls.reacher(tmp_path)[0]]
    subprocess.run(command, check=True)
    report = traced(*command)
    assert (report.status, report.labels) == (1, ["error[tracing-interfered]"])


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


def test_jemalloc_is_traced():
    library = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
    if not library:
        pytest.skip("jemalloc is not installed")
    report = traced("env", f"LD_PRELOAD={library}", "true")
    assert (report.status, report.stderr, report["unchecked"]) == (0, "", [])
    assert report.object(str(library))["via"] == "preload"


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
