import pytest
from support.image_parts import build_parts


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    """A base layer for images, and files to put over it."""
    return build_parts(tmp_path_factory)
