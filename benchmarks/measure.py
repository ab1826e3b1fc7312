"""Timing and printing, for all the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

import sweep
from sweep.cache import SUFFIX
from sweep.engines.native.jit import machine_code

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
FOUNDING = ("peoples_republic", "chutes_and_ladders", "ability_scores")


def race(
    *rivals: Callable[[], object], rounds: int = 3, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each one's best time in seconds. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(rivals)
    for _ in range(rounds):
        for position, rival in enumerate(rivals):
            started = clock()
            rival()
            best[position] = min(best[position], clock() - started)
    return best


def forget_compiled() -> None:
    """Empty the cache, which `python -m benchmarks` puts in a temporary folder."""
    machine_code.cache_clear()
    for entry in Path(os.environ["SWEEP_CACHE"]).glob(f"*{SUFFIX}"):
        entry.unlink()


def run(config: Path, jobs: int = 1, **options: Any) -> pd.DataFrame:
    """A whole run, from the YAML to the table, reusing nothing."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "table.parquet")
        return sweep.run(config, out=out, jobs=jobs, fresh=True, quiet=True, **options)


def command(config: Path, *flags: str, verb: str = "run") -> tuple[float, float]:
    """Seconds and peak resident megabytes of a command, as a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "sweep", verb, str(config), *flags]
        words += ["--quiet"] * (verb == "run")
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                peak = max(peak, process.memory_info().rss)
            except psutil.NoSuchProcess:
                break
            time.sleep(0.005)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, words)
        return time.perf_counter() - started, peak / 1e6


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
