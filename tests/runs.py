"""Runs sweeps for the tests, in this process or in a real one, in the working folder."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
import yaml

from sweep.config.config import Overrides
from sweep.config.load import load_config
from sweep.runner.notes.progress import Progress
from sweep.runner.run import run_config
from sweep.runner.session import Options

CASES = Path(__file__).parent / "cases"
TABLE = Path("results/game.parquet")
CHECKPOINTS = Path("results/.checkpoints/game.parquet")
TIMEOUT = 120

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def game(rules="x = roll(n, 6)", record=None, **keys):
    """Write game.yaml, whose rules start on line 3. By default, n dice for n from 1 to 3."""
    model = f"model:\n  rules: |\n{textwrap.indent(textwrap.dedent(rules).strip(), '    ')}\n"
    return _config(model, record, keys)


def scripted(source, record=None, **keys):
    """Write game.yaml, and game.py with this source."""
    Path("game.py").write_text(textwrap.dedent(source), encoding="utf-8")
    return _config("model:\n  python: game.py:play\n", record, keys)


def _config(model, record, keys):
    records = textwrap.indent(yaml.dump({"record": record or {"x": "number"}}), "  ")
    rest = yaml.dump({"dials": {"n": [1, 2, 3]}, "trials": 200} | keys, sort_keys=False)
    Path("game.yaml").write_text(model + records + rest, encoding="utf-8")
    return "game.yaml"


def run(config="game.yaml", *sets, trials=None, seed=None, method=None, **options):
    """Run in this process, and give the summary."""
    overrides = Overrides(trials, seed, method, sets)
    options = Options(**options, overrides=overrides)
    return run_config(load_config(config, overrides), options, Progress())


def rows(path=TABLE):
    return pq.read_table(path).to_pylist()


def afresh(config="game.yaml", *sets, **options):
    """The rows of an unbroken run that shares nothing with any other."""
    return rows(run(config, *sets, out=Path("afresh.parquet"), fresh=True, **options).path)


def cli(*words, **options):
    """Run the command to its end."""
    return python("-m", "sweep", *words, **options)


def python(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, encoding="utf-8", timeout=TIMEOUT, **options)


@contextmanager
def started(*words, module="sweep", **options):
    """The command, running in a process group of its own. It is killed if it outlasts the block."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-m", module, *map(str, words)]
    with subprocess.Popen(command, encoding="utf-8", start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, running=None):
    """Fails at once if the process `running`, which is to bring it about, has ended."""
    deadline = time.monotonic() + TIMEOUT
    while not (found := condition()):
        assert running is None or running.poll() is None or condition(), running.communicate()
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
