import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """One cache for the whole run, and never the user's."""
    base = tmp_path_factory.getbasetemp()
    whole_run = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["SWEEP_CACHE"] = str(whole_run / "cache")


@pytest.fixture(autouse=True)
def own_cache(request, shared_cache, tmp_path_factory):
    """A test that patches sweep must neither meet code that others compiled, nor leave its own."""
    if "monkeypatch" in request.fixturenames:
        folder = tmp_path_factory.mktemp("cache")
        request.getfixturevalue("monkeypatch").setenv("SWEEP_CACHE", str(folder))


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder, for a test that writes to results/."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
