"""The one use of joblib's insides, and what it must go on doing."""

import ast
import operator
import os
from pathlib import Path

import joblib
import pytest

import sweep
from sweep.runner.pools.process import Died, Process
from tests.runs import python, scripted

PACKAGE = Path(sweep.__file__).parent


def joblib_names(file):
    text = file.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(text)) if "joblib" in text else ():
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_no_other_file_imports_joblibs_insides():
    # A bare `import joblib` counts too, as it would give them as attributes.
    public = {f"joblib.{name}" for name in joblib.__all__}
    reaching = {
        file.relative_to(PACKAGE).as_posix()
        for file in PACKAGE.rglob("*.py")
        for name in joblib_names(file)
        if name.split(".")[0] == "joblib" and name not in public
    }
    assert reaching == {"runner/pools/process.py"}


def test_a_process_has_its_own_environment_and_reports_errors_and_its_death():
    process, heard = Process(), []
    try:
        assert process.call(os.getenv, "PYTHONHASHSEED") == "0"
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            process.call(operator.truediv, 1, 0)
        process.call(operator.methodcaller("__call__", "hello"), listen=heard.append)
        assert heard == ["hello"]
        with pytest.raises(Died, match="exit status 7"):
            process.call(os._exit, 7)
    finally:
        process.kill()


def test_a_script_with_no_main_guard_runs_once(workdir):
    scripted("def play(rng, n):\n    return {'x': n}")
    script = "import sweep\nprint('top')\nprint(*sweep.run('game.yaml', quiet=True).x_mean)"
    Path("mine.py").write_text(script)
    done = python("mine.py")
    assert (done.stdout, done.stderr) == ("top\n1.0 2.0 3.0\n", "")
