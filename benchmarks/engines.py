"""The native engine beside the python engine, on every case and test game."""

from pathlib import Path

import numpy as np

from benchmarks.measure import CASES, FOUNDING, ROOT, forget_compiled, race, table
from sweep.config.load import load_config
from sweep.engines.native.sampler import NativeSampler
from sweep.engines.python import PythonSampler

PYTHON_TRIALS, NATIVE_TRIALS = 2_000, 400_000  # over all of a config's cells


def row(path: Path) -> list[str]:
    config = load_config(path)
    setting = config.model, config.cells, config.seed, config.limits
    forget_compiled()
    (compiling,) = race(lambda: NativeSampler(*setting), rounds=1)
    python, native = PythonSampler(*setting), NativeSampler(*setting)
    cells = np.arange(len(config.cells))
    few, many = PYTHON_TRIALS // len(cells), NATIVE_TRIALS // len(cells)
    slow, fast = race(
        lambda: list(python.sample(cells, range(few))),
        lambda: list(native.sample(cells, range(many))),
    )
    slow, fast = 1e9 * slow / few / len(cells), 1e9 * fast / many / len(cells)
    return [path.stem, f"{slow:,.0f}", f"{fast:,.0f}", f"{slow / fast:.0f}", f"{compiling:.2f}"]


def main() -> None:
    cases = [path for path in sorted(CASES.glob("*.yaml")) if path.stem not in FOUNDING]
    games = sorted((ROOT / "tests" / "games").glob("*.yaml"))
    head = ["game", "python, ns", "native, ns", "times faster", "compiling, s"]
    table(head, map(row, cases + games))
