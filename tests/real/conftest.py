import environments
import pytest
import releases
import tiers
from packages import MissingClientError
from support.root import lack


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Only a missing client may skip a test. A failed download fails it."""
    try:
        return (yield)
    except MissingClientError as error:
        lack(str(error))


@pytest.fixture(autouse=True)
def only_listed_downloads(request, monkeypatch):
    """A tier's size on disk is known only if its tests fetch nothing else."""
    tier = tiers.tier_of(request.node.nodeid)

    def checked(folder):
        def listed_folder(name):
            assert name in tiers.downloads_of(tier), f"tests/tiers.toml: {tier} lacks {name}"
            return folder(name)

        return listed_folder

    for module in (releases, environments):
        monkeypatch.setattr(module, "folder", checked(module.folder))
