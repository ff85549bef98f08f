"""The model, and the probe, under the real loaders of other systems."""

import subprocess
from pathlib import Path

import pytest
import releases
from support import cuwhy, graphs, runs, tls

ALL = ["glibc-2_17", "glibc-2_28", "glibc-2_34", "glibc-2_39"]


def loader_of(name):
    folder = releases.folder(name)
    return next(folder.rglob("ld-2.*.so"), None) or next(folder.rglob("ld-linux-x86-64.so.2"))


@pytest.mark.parametrize("name", ["glibc-2_17", "glibc-2_28"])
@pytest.mark.parametrize("with_symbols", [False, True])
def test_tree_equals_the_loaders_trace(tmp_path, name, with_symbols):
    def compare(seed):
        folder = tmp_path / str(seed)
        graph = graphs.Graph(
            seed, folder, str(folder), str(loader_of(name)), with_symbols=with_symbols
        ).make()
        return graphs.assert_equal_to_glibc(graph, graph.predict(), graph.trace())

    graphs.compare_many(range(300), compare)


def test_the_probe_runs_on_glibc_2_17():
    loader = loader_of("glibc-2_17")
    probe = Path(cuwhy.BINARY).with_name("cuwhy-probe")
    command = [
        loader,
        "--library-path",
        loader.parent,
        probe,
        "cuda",
        releases.library("stubs", "libcuda"),
    ]
    assert subprocess.check_output(command, text=True) == "started\nstatus\t34\ndone\n"


@pytest.mark.parametrize("name", ["glibc-2_17", "glibc-2_28"])
def test_a_run_is_traced(tmp_path, name):
    loader = loader_of(name)
    old = [
        "-nostdlib",
        "-w",
        "-fno-builtin",
        loader.with_name("libc.so.6"),
        f"-Wl,-rpath,{loader.parent}:{tmp_path}",
    ]
    driver = runs.compile_c(
        tmp_path / "libcuda.so.1", "int cuMemcpyHtoD_v2(void) { return 1; }", *old
    )
    source = """int cuMemcpyHtoD_v2(void); void exit(int);
        __attribute__((force_align_arg_pointer)) void _start(void) { exit(cuMemcpyHtoD_v2() - 1); }"""
    report = runs.traced(runs.compile_c(tmp_path / "app", source, driver, *old, f"-Wl,-I{loader}"))
    assert (report.status, report.stderr, report.labels) == (0, "", ["warning[cuda-call-failed]"])
    assert Path(report.object("libc.so.6")["path"]).parent == loader.parent


@pytest.mark.parametrize("name", ALL)
def test_static_tls(tmp_path, name):
    loader = loader_of(name)
    libraries = [loader.with_name(file) for file in ("libc.so.6", "libdl.so.2")]
    old = ["-nostdlib", "-w", *libraries, loader, f"-Wl,-rpath,{loader.parent}"]
    start = "__attribute__((force_align_arg_pointer)) void _start(void)"
    has_tunable = b"optional_static_tls" in loader.read_bytes()

    def build(folder, body, *needed):
        source = f"{start} {{ {body} }}"
        return runs.compile_c(folder / "app", source, *needed, *old, f"-Wl,-I{loader}")

    big = tls.library(tmp_path, "big", 20_000, tls.DYNAMIC, flags=old)
    report = runs.traced(build(tmp_path, "exit(3 + reach());", *tls.reacher(tmp_path, old), *big))
    assert (report.status, report.stderr, report.labels) == (3, "", [])
    assert (report["unchecked"] == []) == has_tunable

    small = tls.library(tmp_path, "small", 1000, flags=old)
    late = tls.library(tmp_path, "late", 1000, flags=old)[0]
    body = f"""void *dlopen(); char *dlerror(); touch();
        if (dlopen("{late}", 2)) exit(0); puts(dlerror()); exit(1);"""
    program = build(tmp_path, body, *small)
    subprocess.run([program], check=True)
    assert runs.traced(program).labels == ([] if has_tunable else ["error[tracing-interfered]"])


@pytest.mark.parametrize("name", ALL)
def test_an_allocator(tmp_path, name):
    """It has TLS, and cannot be called before the program has started."""
    loader = loader_of(name)
    libraries = [loader.with_name(file) for file in ("libc.so.6", "libdl.so.2")]
    old = ["-nostdlib", "-w", "-fno-builtin", *libraries, loader]
    old.append(f"-Wl,-rpath,{loader.parent}:{tmp_path}")
    source = """void *__libc_malloc(long), *__libc_calloc(long, long);
        static __thread volatile int calls; int is_ready, early;
        void *malloc(long size) { calls++; return __libc_malloc(size); }
        void *calloc(long count, long size) { early += !is_ready; return __libc_calloc(count, size); }
        int start(void) { is_ready = 1; return early; }"""
    shim = runs.compile_c(tmp_path / "libshim.so", source, *old)
    source = """void *dlopen(); __attribute__((force_align_arg_pointer)) void _start(void) {
        int early = start(); exit(dlopen("libm.so.6", 2) ? 3 + early : 1); }"""
    program = runs.compile_c(tmp_path / "app", source, shim, *old, f"-Wl,-I{loader}")
    report = runs.traced(program)
    alone = subprocess.run([program], check=False).returncode
    assert (report.stderr, report.labels, report["unchecked"]) == ("", [], [])
    assert report.status == alone + (name == "glibc-2_17")  # a limit in docs/run.md
    assert alone >= 3
