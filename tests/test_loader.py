"""`tree` equals the real loaders on random graphs."""

import subprocess

import pytest
from support import graphs
from support.elf import AARCH64
from support.graphs import Graph, compare_many
from support.root import LOADER, Root, require

MUSL = "/lib/ld-musl-x86_64.so.1"
AARCH64_LOADER = "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1"


def batches(first, total):
    """`make test` takes the first few seeds, and the part `slow` takes the others."""
    more = [range(start, min(start + 100, total)) for start in range(first, total, 100)]
    names = ["first", *(f"more from {seeds.start}" for seeds in more)]
    return pytest.mark.parametrize("seeds", [range(first), *more], ids=names)


def make(tmp_path, seed, interpreter, **options):
    folder = tmp_path / str(seed)
    return Graph(seed, folder, str(folder), interpreter, **options).make()


@batches(100, 1000)
def test_search_equals_glibc(tmp_path, seeds):
    def compare(seed):
        graph = make(tmp_path, seed, LOADER)
        return graphs.assert_equal_to_glibc(graph, graph.predict(), graph.trace())

    compare_many(seeds, compare)


@batches(30, 200)
def test_binding_equals_glibc(tmp_path, seeds):
    def compare(seed):
        graph = make(tmp_path, seed, LOADER, with_symbols=True)
        graph.env["LD_LIBRARY_PATH"] = ":".join(f"{graph.top}/{name}" for name in graphs.FOLDERS)
        return graphs.assert_equal_to_glibc(graph, graph.predict(), graph.trace())

    compare_many(seeds, compare)


@pytest.mark.parametrize("form", ["new", "compat", "old"])
@batches(20, 60)
def test_cache_and_default_folders_equal_glibc(tmp_path, form, seeds):
    def compare(seed):
        root = Root(tmp_path / str(seed), libraries=())
        # ldconfig 2.36 crashes when it writes hwcaps entries in the older formats.
        graph = Graph(seed, root.folder, "", LOADER, with_subfolders=form == "new").make()
        root.ldconfig(["/opt/b", "/work", "/opt/a"], form)
        for stale in graph.rng.sample(graph.files, 2):
            stale.unlink()
        trace = root.run(graph.program, graph.env | {"LD_TRACE_LOADED_OBJECTS": "1"}, "/bin/app")
        return graphs.assert_equal_to_glibc(graph, graph.predict("--root", root.folder), trace)

    compare_many(seeds, compare)


@batches(40, 200)
def test_search_equals_musl(tmp_path, seeds):
    require(MUSL)

    def compare(seed):
        graph = make(tmp_path, seed, MUSL, with_linked_program=False)
        listing = subprocess.run(
            [MUSL, "--list", graph.program],
            env=graph.env,
            cwd=graph.folder / "work",
            capture_output=True,
            text=True,
            check=False,
        )
        return graphs.assert_equal_to_musl(graph, graph.predict(), listing)

    compare_many(seeds, compare)


@pytest.mark.parametrize("seed", [21, 59])
def test_a_fix_is_found_where_one_symbol_moves_between_libraries(tmp_path, seed):
    """On the way to the fix, another library comes to lack the symbol: that is another finding."""
    require("aarch64-linux-gnu-gcc", AARCH64_LOADER)
    report = make(tmp_path, seed, AARCH64_LOADER, machine=AARCH64, with_symbols=1).predict()
    assert "error[symbol-missing]" in report.alarms and report.unfixed == []


@batches(15, 60)
def test_search_equals_glibc_on_aarch64(tmp_path, seeds):
    require("/usr/bin/qemu-aarch64", AARCH64_LOADER)

    def compare(seed):
        graph = make(tmp_path, seed, AARCH64_LOADER, machine=AARCH64, with_symbols=seed % 2)
        return graphs.assert_equal_to_glibc(
            graph, graph.predict(), graph.trace(["/usr/bin/qemu-aarch64"])
        )

    compare_many(seeds, compare)
