import signal

import pytest
import tiers
from support import runs
from support.image_parts import build_parts


def pytest_addoption(parser):
    parser.addoption("--tier", choices=tiers.TIERS, help="run only this tier of tests/tiers.toml")


def pytest_collection_modifyitems(config, items):
    if wanted := config.getoption("tier"):
        others = [item for item in items if tiers.tier_of(item.nodeid) != wanted]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if tiers.tier_of(item.nodeid) == wanted]


def pytest_configure():
    # A shell's `&` and nohup ignore these signals, and the programs under test would inherit that.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def cpu_driver(tmp_path_factory):
    """A folder with a libcuda that works on the CPU."""
    folder = tmp_path_factory.mktemp("driver")
    return runs.compile_c(
        folder / "libcuda.so.1", "cpu_driver.c", runs.SUPPORT / "cpu_kernels.c"
    ).parent


@pytest.fixture(scope="session")
def steps(tmp_path_factory):
    return runs.compile_c(tmp_path_factory.mktemp("steps") / "steps", "steps.c", "-g")


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    """A base layer for images, and files to put over it."""
    return build_parts(tmp_path_factory)
