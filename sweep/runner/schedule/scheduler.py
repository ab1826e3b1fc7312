"""Cuts a sweep into tasks by measured speed, and turns their results into rows.

The clock decides only how the work is split, and no split shows in a row.
"""

import time
from collections import deque

import numpy as np
import pyarrow as pa

from sweep.engines.interface import Declined, Solution
from sweep.runner.pools.local import TICK_SECONDS
from sweep.runner.schedule.batch import Batch, Pace
from sweep.runner.schedule.plan import Plan, Status, Store
from sweep.runner.schedule.rows import Rows, rows_at
from sweep.runner.schedule.tasks import Answer, Sampled, Solved, Task
from sweep.runner.session import Session
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.stats.sketch import MAX_VALUES
from sweep.table.figures import exact_figures, sampled_figures
from sweep.table.precision import precise_enough, stopping_points
from sweep.table.tally import Tallies

# Tasks in hand for each worker: one to do, and one so that it never waits for the next.
DEPTH = 2
# Near the end tasks shrink, down to this, so that the workers finish together.
SHORTEST_SECONDS = 0.02
# These bound a batch's memory: its cells times its series, and the values that it may tally.
BATCH_SERIES = 1 << 15
BATCH_VALUES = 1 << 20
# With `precision`, batches are sized as if each cell will need this many trials.
USUAL_TRIALS = 10_000
# How many results, for each worker, may wait behind a slow one.
EARLY_RESULTS = 4
SAVE_SECONDS = 0.5


class CellQueue:
    """Cells that wait to be started, in runs of rising numbers."""

    def __init__(self) -> None:
        self._runs: deque[Indexes] = deque()
        self.count = 0

    def add(self, which: Indexes, first: bool = False) -> None:
        if len(which):
            (self._runs.appendleft if first else self._runs.append)(which)
            self.count += len(which)

    def take(self, most: int) -> Indexes:
        run = self._runs.popleft()
        self.count -= len(run)
        self.add(run[most:], first=True)
        return run[:most]


class Scheduler:
    """Fills in the missing rows, as `fill_pool` and `take_result` are called in turn."""

    def __init__(
        self, session: Session, plan: Plan, store: Store, rows: Rows, status: Status
    ) -> None:
        self.session, self.pool, self.series = session, session.pool, session.config.model.series
        self.plan, self.store, self.rows, self.status = plan, store, rows, status
        self.stops = stopping_points(plan.trials) if plan.precision else [plan.trials]
        self.to_solve, self.to_sample = CellQueue(), CellQueue()
        self.batches: list[Batch] = []
        self.running: dict[Task, Batch | None] = {}
        new = np.ones(len(rows.missing), np.bool_)
        for batch in store.unfinished(rows.missing):
            new[rows.missing.searchsorted(batch.which)] = False
            status.resumed_trials += len(batch.which) * batch.done
            self._open(batch)
        which = rows.missing[new]
        if plan.method == "sample" or not len(which):
            self.to_sample.add(which)
        elif declined := session.exact_declines:
            self._answered(which, [declined] * len(which))
        else:
            self.to_solve.add(which)

    def fill_pool(self) -> bool:
        """Submit tasks until the pool has enough. False if no work is left."""
        while len(self.running) < DEPTH * self.pool.width and self._submit_next():
            pass
        self.pool.seconds_left = self.session.solving.seconds_for(self.to_solve.count)
        if trials := self._trials_left():
            self.pool.seconds_left += self.session.sampling.seconds_for(trials)
        waiting = self.to_sample.count + self.to_solve.count
        return bool(self.batches or waiting or None in self.running.values())

    def take_result(self) -> None:
        """Wait a moment for a task to end, and take in its result."""
        finished = self.pool.wait(TICK_SECONDS)
        if not finished or finished[0] not in self.running:  # an earlier evaluation's is of no use
            return
        task, result = finished
        batch = self.running.pop(task)
        self.status.task_seconds += result.seconds
        if isinstance(result, Solved):
            count = len(result.answers)
            self.session.solving.note(count, result.seconds)
            self.to_solve.add(task.which[count:], first=True)
            self._answered(task.which[:count], result.answers)
        elif batch in self.batches:  # else its cells failed while this task was running
            self._sampled(batch, task, result)
        self.status.under_way = sum(len(b.which) * b.done for b in self.batches) / self.plan.trials

    def _submit_next(self) -> bool:
        """Submit one more task, if there is one that is worth starting now."""
        for batch in self.batches:
            backed_up = len(batch.early) > EARLY_RESULTS * self.pool.width
            if batch.unasked and (not backed_up or batch.unasked[0].start == batch.done):
                return self._ask(batch)
        if self.rows.full and self.running:
            return False
        if self.to_sample.count:
            each = min(self.plan.trials, USUAL_TRIALS) if self.plan.precision else self.plan.trials
            count = self._share(self.session.sampling, self._trials_left()) // each
            which = self.to_sample.take(self._bounded(count, each))
            return self._ask(self._open(Batch(which, Tallies(self.series, len(which)))))
        if self.to_solve.count:
            count = self._bounded(self._share(self.session.solving, self.to_solve.count), 1)
            task = Task("exact", self.to_solve.take(count), seconds=self.pool.task_seconds)
            return self._submit(task, None)
        return False

    def _bounded(self, cells: int, trials: int) -> int:
        """That many cells, or as many as a batch has room for."""
        values = sum(min(trials, series.kind.outcomes or MAX_VALUES) for series in self.series)
        return max(1, min(cells, BATCH_SERIES // len(self.series), BATCH_VALUES // values))

    def _trials_left(self) -> int:
        begun = sum(len(batch.which) * sum(map(len, batch.unasked)) for batch in self.batches)
        return begun + self.to_sample.count * self.stops[0]

    def _share(self, pace: Pace, left: int) -> int:
        """How much of the work that is left to put in one task."""
        fair = max(left // (DEPTH * self.pool.width), pace.within(SHORTEST_SECONDS))
        return min(fair, pace.within(self.pool.task_seconds))

    def _open(self, batch: Batch) -> Batch:
        batch.begin_round(self.stops)
        self.batches.append(batch)
        return batch

    def _ask(self, batch: Batch) -> bool:
        pace = batch.pace if batch.pace.known else self.session.sampling
        trials = batch.ask(max(1, self._share(pace, self._trials_left()) // len(batch.which)))
        task = Task(self.session.sampler, batch.which, trials, self.pool.task_seconds)
        return self._submit(task, batch)

    def _submit(self, task: Task, batch: Batch | None) -> bool:
        self.running[task] = batch
        self.pool.submit(task)
        return True

    def _sampled(self, batch: Batch, task: Task, result: Sampled) -> None:
        self.session.sampling.note(result.played, result.seconds)
        self.status.trials += result.played
        self.status.replayed += result.replayed
        batch.receive(task.trials, result)
        over = batch.failed()
        if over.all() or batch.done == self.plan.trials:
            over[:] = True
        elif batch.done == batch.goal:
            over |= precise_enough(batch.tallies, batch.done, self.plan.precision)
            batch.begin_round(self.stops)
        else:
            over[:] = False  # tasks that are still running expect the same cells
        if over.any():
            self._retire(batch, over)
        if batch in self.batches and time.monotonic() > batch.saved_at + SAVE_SECONDS:
            self.store.save_unfinished(batch)
            batch.saved_at = time.monotonic()

    def _retire(self, batch: Batch, over: Mask) -> None:
        which, tallies = batch.part(over)
        trials = np.full(len(which), batch.done, np.int64)
        errors = {at: self.session.error(int(which[at]), f) for at, f in tallies.failures.items()}
        self._finish(which, sampled_figures(tallies, trials, errors), errors)
        if over.all():
            self.batches.remove(batch)
            self.store.drop_unfinished(batch)
        else:
            batch.which, batch.tallies = batch.part(~over)

    def _answered(self, which: Indexes, answers: list[Answer]) -> None:
        located = self.session.config.model.located
        if self.plan.method == "auto":
            declined = np.array([isinstance(answer, Declined) for answer in answers])
            if reasons := [located(a) for a in answers if isinstance(a, Declined)]:
                self.status.unsolved.add(which[declined], reasons[0])
            self.to_sample.add(which[declined])
            which = which[~declined]
            answers = [answer for answer in answers if not isinstance(answer, Declined)]
        solutions = [a if isinstance(a, Solution) else located(a) for a in answers]
        errors = {position: why for position, why in enumerate(solutions) if isinstance(why, str)}
        if solutions:
            self._finish(which, exact_figures(self.series, solutions), errors)

    def _finish(self, which: Indexes, figures: pa.Table, errors: dict[int, str]) -> None:
        for at in sorted(errors):
            self.status.failed.add(which[at : at + 1], errors[at])
        if len(sound := np.delete(np.arange(len(which)), list(errors))):
            self.store.save_finished(which[sound], rows_at(figures, sound))
        self.rows.add(which, figures)
        self.status.finished += len(which)
