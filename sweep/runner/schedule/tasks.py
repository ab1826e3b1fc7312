"""The unit of work, and how one is done in whichever process gets it."""

import threading
import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from sweep.config.config import Config
from sweep.engines.interface import Declined, Halted, Sampler, Solution
from sweep.engines.paired import PairedSampler
from sweep.engines.registry import build
from sweep.engines.trial_readings import Readings
from sweep.errors import RuleError
from sweep.model.cells import Cells
from sweep.model.fingerprints import Versions
from sweep.model.models import Engine, Limits, Model
from sweep.stats.bins import Ints
from sweep.stats.groups import Indexes
from sweep.table.tally import Tallies

# A task hands back the rest of its trials once it has overrun its time by this factor.
OVERRUN = 2
# The solutions of this many baselines are kept, as several cells share each.
KEPT_BASELINES = 256

Answer = Solution | Declined | RuleError


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know of a sweep. It is sent to each worker once.

    Cell c is compared with cell `partners[c]`, or with none for -1: of `other`, or of this job.
    """

    model: Model
    cells: Cells
    seed: int
    limits: Limits
    partners: Indexes | None = None
    other: "Job | None" = None

    @staticmethod
    def of(config: Config) -> "Job":
        if baselines := config.baselines:
            return Job(
                config.model, baselines.cells, config.seed, config.limits, baselines.partners
            )
        return Job(config.model, config.cells, config.seed, config.limits)

    def engine(self, name: Engine) -> Any:
        """A `Sampler`, or the exact solver. Raises Declined if it can't take the model."""
        return self.paired(name, build(name, self.model, self.cells, self.seed, self.limits))

    def paired(self, name: Engine, engine: Any) -> Any:
        if name == "exact" or self.partners is None:
            return engine
        other = (self.other.engine(name), self.other.model.series) if self.other else None
        return PairedSampler(engine, self.model.series, self.partners, other)


@dataclass(frozen=True)
class Part:
    """Cells that take the place of a job's own, as a search's do. They leave out the constants."""

    number: int
    cells: Cells
    partners: Indexes | None


@dataclass(frozen=True, eq=False)
class Task:
    """Some trials of some cells, meant to take about `seconds`. The exact engine has no trials."""

    engine: Engine
    which: Indexes
    trials: range = range(1)
    seconds: float = float("inf")
    apart: bool = False  # it asks for each trial's values, and not for tallies
    part: Part | None = None  # whose cells `which` counts, if not the job's
    patient: bool = True  # false if a cell that is slow to solve can be sampled

    def stops(self, stopped: tuple[int, int] | None) -> Ints:
        """The trial that each cell got to, given `Outcomes.stopped`."""
        stops = np.full(len(self.which), self.trials.stop)
        if stopped:
            position, trial = stopped
            stops[position], stops[position + 1 :] = trial, self.trials.start
        return stops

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
    read: Versions = ()  # by a Python model, in this task or an earlier one


@dataclass(frozen=True)
class Solved:
    """The answers for a task's first cells. The rest of them are handed back.

    `baselines` has the answer for each one's baseline, or None if it has none.
    """

    answers: list[Answer]
    baselines: list[Answer | None]
    seconds: float = 0.0


@dataclass(frozen=True)
class ListedTrials:
    """What each trial of a task gave, as far as `readings.stopped`."""

    readings: Readings
    seconds: float = 0.0


Result = Sampled | Solved | ListedTrials


class Engines:
    """One job's engines in one process, each built on first use. Only native is for threads."""

    def __init__(self, job: Job, whole: "Engines | None" = None) -> None:
        """Those of a part of the `whole` job share its engines' set-up."""
        self.job = job
        self._latest: dict[Engine, Any] = whole._latest if whole else {}
        self._parts: weakref.WeakSet[Engines] = weakref.WeakSet()
        self._part: tuple[int, Engines] | None = None
        self._turning = threading.RLock()
        self._built: dict[Engine, Any] = {}
        self._building: threading.Lock = whole._building if whole else threading.Lock()
        self.halted = False
        self._baseline = lru_cache(KEPT_BASELINES)(self._answer)

    def on(self, part: Part | None) -> "Engines":
        """The engines for that part's cells."""
        if part is None:
            return self
        with self._turning:
            if self._part is None or self._part[0] != part.number:
                cells = replace(part.cells, constants=self.job.cells.constants)
                engines = Engines(replace(self.job, cells=cells, partners=part.partners), self)
                engines.halted, self._part = self.halted, (part.number, engines)
                self._parts.add(engines)
            return self._part[1]

    def get(self, engine: Engine) -> Any:
        """As `Job.engine`."""
        with self._building:
            if engine not in self._built:
                job, latest = self.job, self._latest.get(engine)
                if latest is None:
                    latest = build(engine, job.model, job.cells, job.seed, job.limits)
                elif engine != "exact":
                    latest = latest.over(job.cells)
                self._latest[engine], self._built[engine] = latest, job.paired(engine, latest)
        if self.halted:
            raise Halted
        return self._built[engine]

    def halt(self) -> None:
        """From any thread: make all work, now and later, raise Halted."""
        with self._turning:
            self.halted, parts = True, list(self._parts)
        for engine in [*self._built.values(), *parts]:
            engine.halt()

    def perform(self, task: Task) -> Result:
        own = self.on(task.part)
        if task.apart:
            return own._list(task)
        return own._solve(task) if task.engine == "exact" else own._sample(task)

    def _sample(self, task: Task) -> Sampled:
        sampler: Sampler = self.get(task.engine)
        tallies, started = Tallies(self.job.model.tallied, len(task.which)), time.perf_counter()
        stopped, played, replayed = None, 0, 0
        for piece in sampler.sample(task.which, task.trials, OVERRUN * task.seconds):
            tallies.add(piece)
            played += piece.trials + len(piece.failures)
            replayed += piece.replayed
            stopped = piece.stopped
        if self.job.model.face_down:
            for at in np.flatnonzero(task.stops(stopped) > task.trials.start).tolist():
                inputs = self.job.cells.inputs(int(task.which[at]))
                if (gap := self._latest[task.engine].paused.gap(inputs)) is not None:
                    tallies.gaps[at] = gap
        seconds = time.perf_counter() - started
        read: Versions = ()
        if script := self._latest.get("script"):
            read, seconds = script.reader.versions(), seconds - script.roads.aside_seconds
        return Sampled(tallies, task.stops(stopped), seconds, played, replayed, read)

    def _list(self, task: Task) -> ListedTrials:
        sampler, started = self.get(task.engine), time.perf_counter()
        pieces = sampler.sample(task.which, task.trials, OVERRUN * task.seconds, apart=True)
        return ListedTrials(Readings.of(pieces, len(task.trials)), time.perf_counter() - started)

    def _solve(self, task: Task) -> Solved:
        answers: list[Answer] = []
        baselines: list[Answer | None] = []
        self.get("exact")
        started, patient = time.perf_counter(), task.patient
        for cell in task.which.tolist():
            partner = -1 if self.job.partners is None else int(self.job.partners[cell])
            baselines.append(baseline := None if partner < 0 else self._baseline(partner, patient))
            answers.append(
                baseline if baseline and partner == cell else self._answer(cell, patient)
            )
            if time.perf_counter() - started > task.seconds:
                break
        return Solved(answers, baselines, time.perf_counter() - started)

    def _answer(self, cell: int, patient: bool) -> Answer:
        try:
            solution: Solution = self.get("exact").solve(self.job.cells.inputs(cell), patient)
        except Declined as declined:
            # Copies, since a traceback would keep all the solver's states alive.
            return Declined(declined.message, declined.line)
        except RuleError as error:
            return RuleError(error.message, error.line)
        return solution
