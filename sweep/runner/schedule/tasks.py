"""The unit of work, and how one is done in whichever process gets it."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from sweep.config.config import Config
from sweep.engines.interface import Declined, Halted, Sampler, Solution
from sweep.engines.registry import build
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.models import Engine, Limits, Model
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

if TYPE_CHECKING:
    from sweep.engines.exact.solver import ExactSolver

# A task first plays one part in this many of its trials, to see if its cells are as quick as hoped.
TASTE = 32
# It hands trials back only if it would overrun its time by this factor.
OVERRUN = 4

Answer = Solution | Declined | RuleError


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know of a sweep. It is sent to each worker once."""

    model: Model
    cells: Cells
    seed: int
    limits: Limits

    @classmethod
    def of(cls, config: Config) -> "Job":
        return cls(config.model, config.cells, config.seed, config.limits)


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
    """The tallies of a task's trials up to `stop`. The rest of them are handed back."""

    tallies: Tallies
    stop: int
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
        self._built: dict[Engine, Sampler | ExactSolver] = {}
        self._building = threading.Lock()
        self._halted = False

    def get(self, engine: Engine) -> "Sampler | ExactSolver":
        """Raises Declined if that engine can't take the model."""
        with self._building:
            if engine not in self._built:
                job = self.job
                self._built[engine] = build(engine, job.model, job.cells, job.seed, job.limits)
        if self._halted:
            raise Halted
        return self._built[engine]

    def halt(self) -> None:
        """From any thread: make all work, now and later, raise Halted."""
        self._halted = True
        for engine in list(self._built.values()):
            engine.halt()

    def perform(self, task: Task) -> Result:
        return self._solve(task) if task.engine == "exact" else self._sample(task)

    def step_through(self, task: Task, announce: Callable[[int], object]) -> None:
        """Play a task's trials singly, announcing each, to find the one that kills the process."""
        sampler = cast(Sampler, self.get(task.engine))
        for trial in task.trials:
            announce(trial)
            list(sampler.sample(task.which, range(trial, trial + 1)))

    def _sample(self, task: Task) -> Sampled:
        sampler = cast(Sampler, self.get(task.engine))
        tallies, started = Tallies(self.job.model.series, len(task.which)), time.perf_counter()
        played = replayed = 0

        def play(trials: range) -> None:
            nonlocal played, replayed
            for piece in sampler.sample(task.which, trials):
                tallies.add(piece)
                played += piece.trials + len(piece.failures)
                replayed += piece.replayed

        trials, taste = task.trials, len(task.trials) // TASTE
        if taste:
            play(trials[:taste])
            expected = (time.perf_counter() - started) * TASTE
            if len(tallies.failures) == len(task.which) or expected > OVERRUN * task.seconds:
                trials = trials[:taste]
        if trials[taste:]:
            play(trials[taste:])
        return Sampled(tallies, trials.stop, time.perf_counter() - started, played, replayed)

    def _solve(self, task: Task) -> Solved:
        solver = cast("ExactSolver", self.get("exact"))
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
