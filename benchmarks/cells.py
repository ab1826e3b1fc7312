"""The overhead of a cell, beside Mesa's `batch_run` and xyzpy, and how it scales."""

import random
from pathlib import Path

import mesa
import xyzpy

from benchmarks.measure import command, race, run, table

CONFIG = Path(__file__).with_name("one_trial_cells.yaml")
GRID = {"a": range(1, 101), "b": range(1, 1001)}
CELLS = 100_000


class OneRoll(mesa.Model):
    def __init__(self, a: int, b: int, seed: int | None = None) -> None:
        super().__init__(seed=seed)
        self.total = a + b + self.random.randint(1, 6)
        self.datacollector = mesa.DataCollector({"total": "total"})
        self.datacollector.collect(self)
        self.running = False


def in_mesa() -> None:
    rows = mesa.batch_run(OneRoll, GRID, number_processes=1, display_progress=False)
    assert len(rows) == CELLS


def in_xyzpy() -> None:
    def one_roll(a: int, b: int) -> int:
        return a + b + random.randint(1, 6)

    assert xyzpy.combo_runner_to_ds(one_roll, GRID, "total", verbosity=0).total.size == CELLS


def main() -> None:
    times = race(lambda: run(CONFIG), in_mesa, in_xyzpy)
    head = ["sweep, with statistics and its table", "Mesa", "xyzpy, with no statistics"]
    table(["", *head], [["µs a cell", *(f"{1e6 * seconds / CELLS:.1f}" for seconds in times)]])
    small, large = (
        min(command(CONFIG, "--set", a) for _ in range(3)) for a in ("a=1..100", "a=1..1000")
    )
    table(
        ["cells", "whole process, s", "peak MB"],
        [
            [name, f"{s:.2f}", f"{mb:.0f}"]
            for name, (s, mb) in (("100,000", small), ("1,000,000", large))
        ],
    )
    print(f"ten times the cells take {large[0] / small[0]:.1f} times as long")
