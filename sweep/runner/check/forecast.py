"""What a run would do, and how long it would take, judged from a short trial of a few cells."""

import time
from dataclasses import replace
from statistics import fmean

import numpy as np

from sweep.config.config import Config
from sweep.config.yaml.scalars import spell
from sweep.model.models import Method
from sweep.runner.blame import blamed
from sweep.runner.check import as_rules
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.choices import audit
from sweep.runner.notes.failures import cell_name, dial_values
from sweep.runner.notes.summary import counted, duration, grid_size
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.session import Options, Session
from sweep.search.played import rungs

PROBED_CELLS = 8
PROBE_SECONDS = 0.02
PROBE_GROWTH = 8
# The trial of the cells gives up after this long.
PATIENCE_SECONDS = 3.0
# A Python model's process, and all that it imports, get this long to start.
START_SECONDS = 10.0
# For each column of a row: its statistics, its checkpoint and its writing.
FIGURE_SECONDS = 3e-7
# A search's cell costs about this many times its first trials, and this much to choose. About this
# many cells get every trial.
SEARCH_RUNGS, SEARCH_SECONDS, LEADING_CELLS = 3, 3e-4, 100


def forecast(config: Config, options: Options) -> tuple[list[str], list[str]]:
    """The lines of `sweep check`, and its warnings."""
    with Session(config, replace(options, jobs=1)) as session:
        probe = _Probe(session)
        engine = _engine(config, session)
        estimate = probe.estimate(options.cores)
    dials = config.cells.dials
    failures = [f"a cell fails: {cell_name(config.cells, c)}: {why}" for c, why in probe.failed]
    if failures:
        failures[0] = "\n  ".join([failures[0], *blamed(config, probe.failed[0][0])])
    size, search = counted(len(config.cells), "cell"), config.search
    if search:
        size = grid_size(search)
    lines = [f"{config.file} is valid: {size}"]
    if news := failures[0].partition("\n")[0] if failures else probe.hang:
        lines = [f"In {config.file}, {news}", f"It has {size}"]
    if search and len(config.cells) < search.grid:
        lines.append(f"The values in {len(config.cells):,} of them, drawn at random:")
    lines += [f"  {name}: {dial_values(dial)}" for name, dial in dials.items()]
    if search:
        how = "towards the targets" if search.source else "at random"
        lines.append(f"Search: up to {counted(min(search.budget, search.grid), 'cell')}, {how}")
    for name, table in config.tables.items():
        rows = f"{counted(len(table.rows), 'row')} from {table.file}"
        lines.append(f"Table {name}: {rows}, with {', '.join(table.columns)}")
    lines += ["Pruned:"] if config.pruned else []
    lines += [f"  {count:,} by {rule}" for rule, count in config.pruned]
    if baselines := config.baselines:
        values = ", ".join(
            f"{name}={spell(value)}" for name, value in config.cells.baseline.items()
        )
        lacking = int((baselines.partners < 0).sum())
        lines.append(
            f"Baseline: {values}" + f"; {counted(lacking, 'cell')} with none" * bool(lacking)
        )
    lines += (line[0].upper() + line[1:] for line in audit(config))
    if config.method != "exact":
        capped = bool(config.precision or (search and search.source))
        lines.append(f"Trials: {'up to ' * capped}{config.trials:,} a cell")
    lines += [f"Engine: {engine}", f"Estimated time: {estimate}", *as_rules.advice(config)]
    return lines, [*map(str, config.warnings), *failures[:1]]


def _engine(config: Config, session: Session) -> str:
    refusal = None if config.method == "sample" else session.exact_declines
    declined = refusal and config.model.located(refusal)
    if config.method == "exact":
        return f"exact, which can't take these rules: {declined}" if declined else "exact"
    if session.sampler == "script":
        return "your Python model, in worker processes"
    sampler = "native, as the rules compile to machine code"
    if session.fallback:
        sampler = f"python, as the native engine declines: {config.model.located(session.fallback)}"
    elif session.sampler == "python":
        sampler = "python, as asked"
    if config.method == "sample":
        return sampler
    if declined:
        return f"{sampler} (not exact: {declined})"
    return f"exact where a cell fits `limits.states`; elsewhere {sampler}"


class _Probe:
    """Times some cells, and notes those that fail, and a trial that doesn't end."""

    def __init__(self, session: Session) -> None:
        self.session, self.config = session, session.config
        self.failed: list[tuple[int, str]] = []
        self.hang = ""

    def estimate(self, cores: int) -> str:
        config, count = self.config, len(self.config.cells)
        # At random, since even steps through a grid can keep landing on one value of a dial.
        cells = np.random.default_rng(0).choice(count, min(count, PROBED_CELLS), replace=False)
        script = config.method != "exact" and self.session.sampler == "script"
        self.deadline = time.monotonic() + PATIENCE_SECONDS + START_SECONDS * script
        start_up, costs = time.process_time(), []  # a run imports and compiles as much
        try:
            for cell in cells.tolist():
                costs.append(self._cost(cell))
        except TimeoutError:
            if not costs:
                return f"unknown: the first cell tried was still busy after {PATIENCE_SECONDS:g} s"
            costs.append(max(*costs, PATIENCE_SECONDS - sum(costs)))
        cost = fmean(costs)
        if config.search and config.search.source:
            count = min(config.search.budget, config.search.grid)
            if config.method == "sample":
                share = SEARCH_RUNGS * rungs(config)[0] / config.trials + LEADING_CELLS / count
                cost *= min(1, share)
            cost += SEARCH_SECONDS * cores
        cores = cores if config.method == "sample" else min(cores, count)
        columns = len(config.model.figures)
        seconds = start_up + count * (cost / cores + columns * FIGURE_SECONDS)
        bound = "at most about" if config.precision or config.search else "about"
        return f"{bound} {duration(seconds)} on {counted(cores, 'core')}, with nothing reused"

    def _cost(self, cell: int) -> float:
        """The seconds that one core needs for this cell."""
        solving, cap, total = 0.0, self.config.trials, len(self.config.cells)
        total = total if total > PROBED_CELLS else 1  # else each is tried anyway
        if self.config.method != "sample":
            solved = self._try(cell, self.config.method)
            solving = solved.task_seconds
            if not solved.unsolved.count:
                return solving
        trials = cells = 1
        while not (tried := self._try(cell, "sample", trials, cells)).failed.count:
            if tried.task_seconds > PROBE_SECONDS or (trials, cells) == (cap, total):
                return solving + tried.task_seconds * cap / (trials * cells)
            # A quick cell costs less in a batch than alone, so it is timed with its neighbours.
            cells = min(cells * PROBE_GROWTH, total) if trials == cap else 1
            trials = min(trials * PROBE_GROWTH, cap)
        return solving + tried.task_seconds / cells

    def _try(self, cell: int, method: Method, trials: int = 1, cells: int = 1) -> Status:
        which, status = np.arange(cells) + min(cell, len(self.config.cells) - cells), Status()
        played, since = 0, time.monotonic()

        def watch(_: Status) -> None:
            nonlocal played, since
            now = time.monotonic()
            if status.trials > played:
                played, since = status.trials, now
            if now > self.deadline:
                # A seat may well think, or solve its game, for that long.
                choosing = getattr(self.config.model, "chooses", False)
                if method == "sample" and not choosing and now - since > PATIENCE_SECONDS / 2:
                    name = cell_name(self.config.cells, int(which[0]))
                    name += f", or one of the next {cells - 1:,}" * (cells > 1)
                    self.hang = (
                        f"a cell may hang: {name}: no trial ended in {duration(now - since)}"
                    )
                raise TimeoutError

        list(evaluate(self.session, which, Plan(method, trials), None, status, watch))
        self.failed += status.failed.first
        return status
