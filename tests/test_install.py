"""What is installed on platforms for which some dependency has no wheel."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import start

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("system", "machine", "python", "newest"),
    [
        ("darwin", "x86_64", "3.11", "0.45.1"),
        ("darwin", "x86_64", "3.13", "0.45.1"),
        ("darwin", "x86_64", "3.14", None),
        ("darwin", "arm64", "3.14", "0.50.0"),
        ("linux", "x86_64", "3.14", "0.50.0"),
        ("win32", "AMD64", "3.14", "0.50.0"),
        ("win32", "ARM64", "3.14", "0.50.0"),  # what an x64 Python says on Windows for ARM
    ],
)
def test_llvmlite_is_asked_for_only_where_it_has_a_wheel(system, machine, python, newest):
    where = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    allowed = [
        max(need.specifier.filter(["0.45.1", "0.46.0", "0.50.0"]))
        for need in map(Requirement, PROJECT["project"]["dependencies"])
        if need.name == "llvmlite" and need.marker.evaluate(where)
    ]
    assert allowed == ([newest] if newest else [])


@pytest.mark.parametrize(
    ("platform", "another_python"), [("win-arm64", True), ("win32", True), ("win-amd64", False)]
)
def test_a_failed_install_says_what_to_do(platform, another_python, tmp_path, monkeypatch):
    monkeypatch.setattr(start, "VENV", tmp_path)
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: None)
    monkeypatch.setattr(start.subprocess, "call", lambda *_, **__: 1)
    monkeypatch.setattr(start.sysconfig, "get_platform", lambda: platform)
    with pytest.raises(SystemExit, match="delete") as end:
        start.install("")
    assert ("64-bit" in str(end.value)) == another_python
    assert list(tmp_path.iterdir()) == []
