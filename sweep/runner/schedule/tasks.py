"""The unit of work, and how one is done in whichever process gets it."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sweep.engines.interface import Declined, Halted, Sampler, Solution
from sweep.engines.registry import build
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.models import Engine, Limits, Model
from sweep.stats.bins import Ints
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

# A task hands back the rest of its trials once it has overrun its time by this factor.
OVERRUN = 2

Answer = Solution | Declined | RuleError


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know of a sweep. It is sent to each worker once."""

    model: Model
    cells: Cells
    seed: int
    limits: Limits


@dataclass(frozen=True, eq=False)
class Task:
    """Some trials of some cells, meant to take about `seconds`. The exact engine has no trials."""

    engine: Engine
    which: Indexes
    trials: range = range(1)
    seconds: float = float("inf")

    def cell_by_cell(self) -> Iterator["Task"]:
        """The same work as one task a cell, none of which hands anything back."""
        for position in range(len(self.which)):
            yield replace(self, which=self.which[position : position + 1], seconds=float("inf"))


@dataclass(frozen=True)
class Sampled:
    """The tallies of a task's trials, up to each cell's entry in `stops`. The rest go back."""

    tallies: Tallies
    stops: Ints
    seconds: float = 0.0
    played: int = 0
    replayed: int = 0


@dataclass(frozen=True)
class Solved:
    """The answers for a task's first cells. The rest of them are handed back."""

    answers: list[Answer]
    seconds: float = 0.0


Result = Sampled | Solved


class Engines:
    """One job's engines in one process, each built on first use. Only native is for threads."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._built: dict[Engine, Any] = {}
        self._building = threading.Lock()
        self.halted = False

    def get(self, engine: Engine) -> Any:
        """A `Sampler`, or the exact solver. Raises Declined if it can't take the model."""
        with self._building:
            if engine not in self._built:
                job = self.job
                self._built[engine] = build(engine, job.model, job.cells, job.seed, job.limits)
        if self.halted:
            raise Halted
        return self._built[engine]

    def halt(self) -> None:
        """From any thread: make all work, now and later, raise Halted."""
        self.halted = True
        for engine in list(self._built.values()):
            engine.halt()

    def perform(self, task: Task) -> Result:
        return self._solve(task) if task.engine == "exact" else self._sample(task)

    def _sample(self, task: Task) -> Sampled:
        sampler: Sampler = self.get(task.engine)
        tallies, started = Tallies(self.job.model.series, len(task.which)), time.perf_counter()
        stops, played, replayed = np.full(len(task.which), task.trials.stop), 0, 0
        for piece in sampler.sample(task.which, task.trials, OVERRUN * task.seconds):
            tallies.add(piece)
            played += piece.trials + len(piece.failures)
            replayed += piece.replayed
            if piece.stopped:
                position, trial = piece.stopped
                stops[position], stops[position + 1 :] = trial, task.trials.start
        return Sampled(tallies, stops, time.perf_counter() - started, played, replayed)

    def _solve(self, task: Task) -> Solved:
        solver = self.get("exact")
        answers: list[Answer] = []
        started = time.perf_counter()
        for cell in task.which.tolist():
            try:
                answers.append(solver.solve(self.job.cells.inputs(cell)))
            except Declined as declined:
                # Copies, since a traceback would keep all the solver's states alive.
                answers.append(Declined(declined.message, declined.line))
            except RuleError as error:
                answers.append(RuleError(error.message, error.line))
            if time.perf_counter() - started > task.seconds:
                break
        return Solved(answers, time.perf_counter() - started)
