"""Plays a config's trials, and gives a row for each, in order and a block at a time."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sweep.config.config import Config
from sweep.engines.trial_readings import BLOCK_VALUES
from sweep.runner.blame import explain
from sweep.runner.evaluate import evaluate
from sweep.runner.notes.progress import Progress
from sweep.runner.notes.summary import failures
from sweep.runner.pools.local import TICK_SECONDS
from sweep.runner.schedule.plan import Plan, Status
from sweep.runner.schedule.scheduler import DEPTH
from sweep.runner.schedule.tasks import Job, ListedTrials, Task
from sweep.runner.search import Searching
from sweep.runner.session import Options, Session
from sweep.stats.bins import Ints
from sweep.table.arrays import filled
from sweep.table.trial_rows import TrialRows

# The first tasks are small, as nothing is known of how much a trial records.
FIRST_TRIALS = 16
GROWTH = 8


def trial_rows(
    config: Config, options: Options, progress: Progress, status: Status, counts: Ints | None = None
) -> Generator[pa.RecordBatch, None, None]:
    """A cell that fails has the rows before its failure, which is added to `status`."""
    progress.warn(config.warnings)
    if config.method != "sample":
        progress.note("an exact cell plays no trials, so these are those of `--method sample`")
    with progress:
        counts = _trial_counts(config, options, progress) if counts is None else counts
        # The cells alone, on their baselines' streams.
        job = replace(Job.of(config), partners=None)
        with Session(config, options, progress.note, job) as session:
            yield from _Lister(session, counts, status).rows(progress)


def searched(config: Config, options: Options, progress: Progress) -> tuple[Config, Ints | None]:
    """With the cells that its search plays, and their trials, which only searching can tell."""
    if not (config.search and config.search.source):
        return config, None
    with progress, Session(config, options) as session:
        searching = Searching(session, progress)
        searching.run(Status())
    progress.restart()
    counts = np.concatenate([filled(rows["trials"], np.int64, 0) for _, rows in searching.rows()])
    return searching.config, np.where(counts > 0, counts, config.trials)


def trial_failures(config: Config, status: Status) -> str:
    explain(config, status.failed)
    return failures(config, status.failed, "such a cell's rows stop before the trial that failed")


def _trial_counts(config: Config, options: Options, progress: Progress) -> Ints:
    """How many trials each cell plays. With `precision`, only playing them can tell."""
    counts = np.full(len(config.cells), config.trials)
    if config.precision:
        plan, cells = Plan("sample", config.trials, config.precision), np.arange(len(counts))
        with Session(config, options) as session:
            for which, figures in evaluate(
                session, cells, plan, watch=lambda status: progress.update(len(cells), status)
            ):
                played = filled(figures["trials"], np.int64, 0)
                counts[which] = np.where(played > 0, played, config.trials)
        progress.restart()
    return counts


class _Lister:
    """Keeps a few tasks ahead of the one whose rows are due, so memory stays bounded."""

    def __init__(self, session: Session, counts: Ints, status: Status) -> None:
        self.session, self.pool, self.counts, self.status = session, session.pool, counts, status
        self.cell = self.trial = 0  # the first that no task has
        self.size = FIRST_TRIALS
        self.asked: deque[Task] = deque()
        self.results: dict[Task, ListedTrials] = {}

    def rows(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        builder = TrialRows(self.session.config)
        while self.asked or self.cell < len(self.counts):
            self.session.raise_if_cancelled()
            while len(self.asked) < DEPTH * self.pool.width and self.cell < len(self.counts):
                self._ask()
            if self.asked[0] in self.results:
                task = self.asked.popleft()
                result = self.results.pop(task)
                stops = self._take(task, result)
                yield builder.batch(task.which, task.trials, stops, result.readings)
            elif (finished := self.pool.wait(TICK_SECONDS)) and finished[0] in self.asked:
                assert isinstance(finished[1], ListedTrials)
                self.results[finished[0]] = finished[1]
            progress.update(len(self.counts), self.status)

    def _ask(self) -> None:
        total = int(self.counts[self.cell])
        trials = range(self.trial, min(total, self.trial + self.size))
        ahead = self.counts[self.cell : self.cell + max(1, self.size // total * (not self.trial))]
        which = self.cell + np.arange(np.append(ahead == total, False).argmin())
        task = Task(self.session.sampler, which, trials, self.pool.task_seconds, apart=True)
        self.asked.append(task)
        self.pool.submit(task)
        self.cell, self.trial = self._place(int(which[-1]), trials.stop)

    def _place(self, cell: int, trial: int) -> tuple[int, int]:
        return (cell, trial) if trial < self.counts[cell] else (cell + 1, 0)

    def _take(self, task: Task, result: ListedTrials) -> Ints:
        """Note a result. Gives the trial at which each cell's rows stop."""
        readings, which, trials = result.readings, task.which, task.trials
        stops, last = task.stops(readings.stopped), int(which[-1])
        for at, failure in sorted(readings.failures.items()):
            stops[at] = failure.trial
            self.status.failed.add(which[at : at + 1], self.session.error(int(which[at]), failure))
        reached = self._place(last, trials.stop)
        if readings.stopped:
            reached = int(which[readings.stopped[0]]), readings.stopped[1]
        elif len(which) - 1 in readings.failures:
            reached = last + 1, 0
        if reached != self._place(last, trials.stop):  # the later tasks no longer follow on
            self.cell, self.trial = reached
            self.asked.clear()
            self.results.clear()
        self._note_work(int((stops - trials.start).sum()), result, reached)
        return stops

    def _note_work(self, played: int, result: ListedTrials, reached: tuple[int, int]) -> None:
        status, pace, (cell, trial) = self.status, self.session.sampling, reached
        status.trials += played
        status.finished, status.under_way = cell, trial and trial / int(self.counts[cell])
        pace.note(played, result.seconds)
        self.pool.seconds_left = pace.seconds_for((len(self.counts) - cell) * int(self.counts[-1]))
        fits = played * BLOCK_VALUES // max(1, played, len(result.readings.value))
        self.size = max(1, min(GROWTH * self.size, fits, pace.within(self.pool.task_seconds)))
