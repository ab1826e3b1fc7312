"""What a run would do, and how long it would take, judged from a short trial of a few cells."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from sweep.config.config import Config
from sweep.engines.interface import Declined, Solution
from sweep.model.models import Engine
from sweep.runner.failures import cell_name, dial_values, sampling_error
from sweep.runner.pools.local import TICK_SECONDS, LocalPool, Pool
from sweep.runner.run import Options
from sweep.runner.schedule.selection import EngineSelection
from sweep.runner.schedule.tasks import Engines, Job, Result, Sampled, Solved, Task
from sweep.runner.summary import counted, duration

PROBED_CELLS = 8
PROBE_SECONDS = 0.02
PROBE_GROWTH = 8
# The trial of the cells gives up after this long.
PATIENCE_SECONDS = 3.0
# A Python model's process, and all that it imports, get this long to start.
START_SECONDS = 10.0
# For each column of a row: its statistics, its checkpoint and its writing.
FIGURE_SECONDS = 3e-7


def forecast(config: Config, options: Options) -> tuple[list[str], list[str]]:
    """The lines of `sweep check`, and its warnings."""
    selection = EngineSelection(Engines(Job.of(config)), options.engine, lambda _: None)
    with closing(LocalPool(selection.engines, 1)) as pool:
        probe = _Probe(config, options, selection, pool)
        engine = _engine(config, selection)
        estimate = probe.estimate()
    dials = config.cells.dials
    lines = [f"{config.file} is valid: {counted(len(config.cells), 'cell')}"]
    lines += [f"  {name}: {dial_values(dial)}" for name, dial in dials.items()]
    lines += ["Pruned:"] if config.pruned else []
    lines += [f"  {count:,} by {rule}" for rule, count in config.pruned]
    if config.method != "exact":
        lines.append(f"Trials: {'up to ' * bool(config.precision)}{config.trials:,} a cell")
    lines += [f"Engine: {engine}", f"Estimated time: {estimate}"]
    return lines, [*map(str, config.warnings), *probe.failures[:1]]


def _engine(config: Config, selection: EngineSelection) -> str:
    declined = None if config.method == "sample" else selection.exact_declines()
    if config.method == "exact":
        return f"exact, which can't take these rules: {declined}" if declined else "exact"
    if selection.sampler == "script":
        return "your Python model, in worker processes"
    sampler = "native, as the rules compile to machine code"
    if selection.fallback:
        sampler = f"python, as the native engine declines: {selection.fallback}"
    elif selection.sampler == "python":
        sampler = "python, as asked"
    if config.method == "sample":
        return sampler
    if declined:
        return f"{sampler} (not exact: {declined})"
    return f"exact where a cell fits `limits.states`; elsewhere {sampler}"


@dataclass
class _Probe:
    """Times some cells, and notes those that fail."""

    config: Config
    options: Options
    selection: EngineSelection
    pool: Pool
    failures: list[str] = field(default_factory=list)
    deadline: float = 0.0

    def estimate(self) -> str:
        config, count = self.config, len(self.config.cells)
        # At random, since even steps through a grid can keep landing on one value of a dial.
        cells = np.random.default_rng(0).choice(count, min(count, PROBED_CELLS), replace=False)
        script = config.method != "exact" and self.selection.sampler == "script"
        self.deadline = time.monotonic() + PATIENCE_SECONDS + START_SECONDS * script
        start_up, costs = time.process_time(), []  # a run imports and compiles as much
        try:
            for cell in cells.tolist():
                costs.append(self._cost(cell))
        except TimeoutError:
            if not costs:
                return f"unknown: the first cell tried was still busy after {PATIENCE_SECONDS:g} s"
            costs.append(max(*costs, PATIENCE_SECONDS - sum(costs)))
        cores = self.options.cores if config.method == "sample" else min(self.options.cores, count)
        columns = len(config.model.figures)
        seconds = start_up + count * (fmean(costs) / cores + columns * FIGURE_SECONDS)
        bound = "at most about" if config.precision else "about"
        return f"{bound} {duration(seconds)} on {counted(cores, 'core')}, with nothing reused"

    def _cost(self, cell: int) -> float:
        """The seconds that one core needs for this cell."""
        seconds = 0.0
        if self.config.method != "sample":
            answer: object = self.selection.exact_declines()
            if answer is None:
                solved = self._try("exact", cell)
                assert isinstance(solved, Solved)
                seconds, answer = solved.seconds, solved.answers[0]
            if self.config.method == "exact" or not isinstance(answer, Declined):
                if not isinstance(answer, Solution):
                    self._fails(cell, str(answer))
                return seconds
        return seconds + self._sampling_cost(cell)

    def _sampling_cost(self, cell: int) -> float:
        count, cap = 1, self.config.trials
        while True:
            sampled = self._try(self.selection.sampler, cell, count)
            assert isinstance(sampled, Sampled)
            if failure := sampled.tallies.failures.get(0):
                self._fails(
                    cell, sampling_error(self.config, self.options.overrides, cell, failure)
                )
                return sampled.seconds
            if sampled.seconds > PROBE_SECONDS or count >= cap:
                return (
                    self._in_bulk(sampled, cell) if count >= cap else sampled.seconds * cap / count
                )
            count = min(count * PROBE_GROWTH, cap)

    def _in_bulk(self, alone: Sampled, cell: int) -> float:
        """A quick cell costs less in a batch than alone, so time it among copies of itself."""
        copies, timed = 1, alone
        while timed.seconds < PROBE_SECONDS and copies < len(self.config.cells):
            copies *= PROBE_GROWTH
            result = self._try(self.selection.sampler, cell, self.config.trials, copies)
            assert isinstance(result, Sampled)
            timed = result
        return timed.seconds / copies

    def _try(self, engine: Engine, cell: int, trials: int = 1, copies: int = 1) -> Result:
        self.pool.submit(Task(engine, np.full(copies, cell), range(trials)))
        while time.monotonic() < self.deadline:
            if finished := self.pool.wait(TICK_SECONDS):
                return finished[1]
        raise TimeoutError

    def _fails(self, cell: int, error: str) -> None:
        self.failures.append(f"a cell fails: {cell_name(self.config.cells, cell)}: {error}")
