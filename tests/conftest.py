import gc
import os
import tempfile

import pytest

from sweep.cli import COLLECT_AFTER_OBJECTS


def pytest_configure(config):
    """One cache for the whole run, and never the user's. Collecting the tests already uses it."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="sweep-cache-")
        os.environ["SWEEP_CACHE"] = folder.name
        config.add_cleanup(folder.cleanup)


def pytest_collection_finish():
    """As the command does, spend little time in the search for cycles."""
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path_factory):
    """A test that patches sweep must neither meet code that others compiled, nor leave its own."""
    if "monkeypatch" in request.fixturenames:
        folder = tmp_path_factory.mktemp("cache")
        request.getfixturevalue("monkeypatch").setenv("SWEEP_CACHE", str(folder))


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder, for a test that writes to results/."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
