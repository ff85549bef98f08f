"""The line of the user's own code behind a call of the driver."""

import json
import subprocess
import sys

import pytest
from support import sites
from support.ask import ask
from support.runs import compile_c
from support.sites import marked, next_site, place, waiting

PROGRAM = """
int cuLaunchKernel(void);
int in_library(void);
static inline int helper(void) {
    return cuLaunchKernel() + 1; // at helper
}
int main(void) {
    helper();
    return in_library() - 1 + 7; // at main
}
"""
LIBRARY = """
int cuLaunchKernel(void);
int in_library(void) {
    return cuLaunchKernel() + 1; // at library
}
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return sites.driver(tmp_path_factory.mktemp("driver"))


def build(output, text, *arguments):
    source = output.with_suffix(".c")
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    paths = [f"-Wl,-rpath,{item.parent}" for item in arguments if not isinstance(item, str)]
    command = ["cc", source.name, "-o", output, *arguments, *paths]
    subprocess.run(command, cwd=source.parent, check=True)
    return source


@pytest.mark.parametrize(
    ("folder", "flags", "is_own"),
    [("lib", ["-g"], True), ("lib", [], False), ("site-packages/pack", ["-g"], False)],
)
def test_inlined_code_and_libraries(tmp_path, driver, folder, flags, is_own):
    library = tmp_path / folder / "libwork.so"
    library_source = build(library, LIBRARY, "-shared", "-fPIC", *flags, driver)
    source = build(tmp_path / "app", PROGRAM, "-O2", "-g", library, driver)
    with waiting(tmp_path / "app") as process:
        first, second = next_site(process), next_site(process)
        assert process.wait() == 7
    assert place(first) == (*marked(source, "helper"), "helper")
    assert (first["library"], second["library"]) == (str(tmp_path / "app"), str(library))
    if is_own:
        assert place(second) == (*marked(library_source, "library"), "in_library")
    else:
        assert place(second) == (*marked(source, "main"), "main")


@pytest.mark.parametrize(("flags", "function"), [([], "in_library"), (["-s"], None)])
def test_without_debug_information(tmp_path, driver, flags, function):
    build(tmp_path / "app", LIBRARY + "int main(void) { in_library(); }", *flags, driver)
    with waiting(tmp_path / "app") as process:
        site = next_site(process)
    assert place(site) == (None, None, function)
    assert ("-g" in site.get("problem", "")) == (function is None)


def test_a_process_that_is_gone():
    (answer,) = ask("site", [("99999999", "99999999")])
    assert json.loads(answer).keys() == {"problem"}


PACKAGE = """
import ctypes, sys
native = ctypes.CDLL(sys.argv[1])
def launch():
    native.launch()
def _engine_run_backward():
    native.launch_in_worker()
"""
WORKER = """
#include <pthread.h>
int cuLaunchKernel(void);
void *launch(void *nothing) { cuLaunchKernel(); return nothing; }
void launch_in_worker(void) { pthread_t t; pthread_create(&t, 0, launch, 0); pthread_join(t, 0); }
"""
SCRIPT = """
import threading
from torch.autograd import graph
def forward():
    graph.launch()  # at forward
def train():
    graph._engine_run_backward()  # at backward
forward()
exec("graph.launch()")  # at generated
graph.native.launch_in_worker()  # at worker
thread = threading.Thread(target=train)
thread.start()
thread.join()
"""


def test_python_s_line_also_for_a_worker_thread(tmp_path, driver):
    package = tmp_path / "site-packages/torch/autograd"
    library = compile_c(package / "libwork.so", WORKER, driver, f"-Wl,-rpath,{driver.parent}")
    (package / "graph.py").write_text(PACKAGE)
    script = tmp_path / "train.py"
    script.write_text(SCRIPT)
    env = {"PYTHONPATH": str(tmp_path / "site-packages")}
    expected = {"forward": "forward", "generated": "<module>", "worker": "<module>"}
    with waiting(sys.executable, script, library, env=env) as process:
        for mark, function in (expected | {"backward": "train"}).items():
            site = next_site(process)
            assert place(site) == (*marked(script, mark), function)
            assert site["library"] == str(library)
    with waiting(sys.executable, "-c", SCRIPT, library, env=env) as process:
        site = next_site(process)
    assert place(site) == (str(package / "graph.py"), 5, "launch")
    assert site["frames"].index("launch (libwork.so)") < site["frames"].index(
        "launch (torch/autograd/graph.py:5)"
    )
