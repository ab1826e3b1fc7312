import pytest


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder, for a test that writes to results/."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
