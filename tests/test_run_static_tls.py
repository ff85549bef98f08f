"""Static TLS and allocators work under `cuwhy run`, or the tracing takes the blame."""

import subprocess
from pathlib import Path

import pytest
from support import runs, tls
from support.root import LOADER
from support.runs import compile_c, traced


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


def test_jemalloc_is_traced():
    library = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
    if not library:
        pytest.skip("jemalloc is not installed")
    report = traced("env", f"LD_PRELOAD={library}", "true")
    assert (report.status, report.stderr, report["unchecked"]) == (0, "", [])
    assert report.object(str(library))["via"] == "preload"
