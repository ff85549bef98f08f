"""The model, and the probe, under the real loaders of older systems."""

import subprocess
from pathlib import Path

import pytest
import releases
from support import cuwhy, graphs, runs


def loader_of(name):
    return next(releases.folder(name).rglob("ld-2.*.so"))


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
