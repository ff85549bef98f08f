import pytest
from support import runs
from support.image_parts import build_parts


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
