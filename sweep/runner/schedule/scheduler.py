"""Cuts a sweep into tasks by measured speed, and turns their results into rows.

The clock decides only how the work is split, and no split shows in a row.
"""

import time
from collections import deque
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sweep.config.config import Config, Overrides
from sweep.engines.interface import Declined, Solution
from sweep.runner.failures import sampling_error
from sweep.runner.pools.local import TICK_SECONDS, Pool
from sweep.runner.schedule.batch import Batch, Pace
from sweep.runner.schedule.rows import Rows
from sweep.runner.schedule.selection import EngineSelection
from sweep.runner.schedule.tasks import Answer, Sampled, Solved, Task
from sweep.runner.store.checkpoints import Checkpoints
from sweep.runner.summary import Summary
from sweep.stats.groups import Indexes
from sweep.stats.sketch import MAX_VALUES
from sweep.table.figures import exact_figures, sampled_figures
from sweep.table.precision import precise_enough, stopping_points
from sweep.table.tally import Tallies

# Tasks in hand for each worker: one to do, and one so that it never waits for the next.
DEPTH = 2
# Near the end tasks shrink, down to this, so that the workers finish together.
SHORTEST_SECONDS = 0.02
FIRST_NATIVE_TRIALS = 4096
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
    def __init__(
        self,
        config: Config,
        overrides: Overrides,
        selection: EngineSelection,
        pool: Pool,
        store: Checkpoints,
        rows: Rows,
        summary: Summary,
    ) -> None:
        self.config, self.overrides, self.selection, self.pool = config, overrides, selection, pool
        self.store, self.rows, self.summary = store, rows, summary
        self.series = selection.engines.job.model.series
        self.stops = stopping_points(config.trials) if config.precision else [config.trials]
        self.to_solve, self.to_sample = CellQueue(), CellQueue()
        self.batches: list[Batch] = []
        self.out: dict[Task, Batch | None] = {}
        self.solving = Pace()
        self.sampling: Pace | None = None
        self.ended = int(store.finished.sum())

    def run(self, progress: Callable[[float], None]) -> None:
        """Finish every cell. `progress` is told how many are done, counting parts of cells."""
        self._line_up()
        while True:
            while len(self.out) < DEPTH * self.pool.width and self._hand_out():
                pass
            self.rows.flush()
            under_way = sum(len(batch.which) * batch.done for batch in self.batches)
            progress(self.ended + under_way / self.config.trials)
            if not self.batches and not self.to_sample.count and not self._solving():
                return
            self.pool.outlook = self.solving.seconds_for(self.to_solve.count)
            if self.sampling:
                self.pool.outlook += self.sampling.seconds_for(self._trials_left())
            if finished := self.pool.wait(TICK_SECONDS):
                task, result = finished
                batch = self.out.pop(task)
                if isinstance(result, Solved):
                    self._solved(task, result)
                elif batch in self.batches:  # else its cells failed while this task was out
                    self._sampled(batch, task, result)

    def _line_up(self) -> None:
        new = ~self.store.finished
        for batch in self.store.unfinished():
            new[batch.which] = False
            self.summary.resumed_trials += len(batch.which) * batch.done
            self._open(batch)
        which = np.flatnonzero(new)
        if self.config.method == "sample" or not len(which):
            self.to_sample.add(which)
        elif declined := self.selection.exact_declines():
            self._answered(which, [declined] * len(which))
        else:
            self.to_solve.add(which)

    def _solving(self) -> bool:
        return bool(self.to_solve.count) or None in self.out.values()

    def _hand_out(self) -> bool:
        """Submit one more task, if there is one that is worth starting now."""
        for batch in self.batches:
            crowded = len(batch.early) > EARLY_RESULTS * self.pool.width
            if batch.unasked and (not crowded or batch.unasked[0].start == batch.done):
                return self._ask(batch)
        if self.rows.crowded and self.out:
            return False
        if self.to_sample.count:
            each = min(self.config.trials, USUAL_TRIALS) if self.config.precision else self.stops[0]
            count = self._share(self._sampling(), self._trials_left()) // each
            which = self.to_sample.take(self._bounded(count, each))
            return self._ask(self._open(Batch(which, Tallies(self.series, len(which)))))
        if self.to_solve.count:
            count = self._bounded(self._share(self.solving, self.to_solve.count), 1)
            task = Task("exact", self.to_solve.take(count), seconds=self.pool.task_seconds)
            return self._submit(task, None)
        return False

    def _bounded(self, cells: int, trials: int) -> int:
        """That many cells, or as many as a batch has room for."""
        values = sum(min(trials, series.kind.outcomes or MAX_VALUES) for series in self.series)
        return max(1, min(cells, BATCH_SERIES // len(self.series), BATCH_VALUES // values))

    def _sampling(self) -> Pace:
        if self.sampling is None:
            self.sampling = Pace(FIRST_NATIVE_TRIALS if self.selection.sampler == "native" else 1)
        return self.sampling

    def _trials_left(self) -> int:
        begun = sum(len(batch.which) * sum(map(len, batch.unasked)) for batch in self.batches)
        return begun + self.to_sample.count * self.stops[0]

    def _share(self, pace: Pace, left: int) -> int:
        """How much of the work that is left to put in one task."""
        fair = max(left // (DEPTH * self.pool.width), pace.within(SHORTEST_SECONDS))
        return min(fair, pace.within(self.pool.task_seconds))

    def _open(self, batch: Batch) -> Batch:
        self._next_round(batch)
        self.batches.append(batch)
        return batch

    def _next_round(self, batch: Batch) -> None:
        batch.aim(next(stop for stop in self.stops if stop > batch.done))

    def _ask(self, batch: Batch) -> bool:
        pace = batch.pace if batch.pace.known else self._sampling()
        trials = batch.ask(max(1, self._share(pace, self._trials_left()) // len(batch.which)))
        task = Task(self.selection.sampler, batch.which, trials, self.pool.task_seconds)
        return self._submit(task, batch)

    def _submit(self, task: Task, batch: Batch | None) -> bool:
        self.out[task] = batch
        self.pool.submit(task)
        return True

    def _sampled(self, batch: Batch, task: Task, result: Sampled) -> None:
        self._sampling().note(result.played, result.seconds)
        self.summary.trials += result.played
        self.summary.replayed += result.replayed
        batch.receive(task.trials, result)
        over = batch.failed()
        if over.all() or batch.done == self.config.trials:
            over[:] = True
        elif batch.done == batch.goal:
            over |= precise_enough(batch.tallies, batch.done, self.config.precision)
            self._next_round(batch)
        else:
            over[:] = False  # tasks that are still out expect the same cells
        if over.any():
            self._retire(batch, over)
        if batch in self.batches and time.monotonic() > batch.saved_at + SAVE_SECONDS:
            self.store.save_unfinished(batch)
            batch.saved_at = time.monotonic()

    def _retire(self, batch: Batch, over: NDArray[np.bool_]) -> None:
        which, tallies = batch.part(over)
        trials = np.full(len(which), batch.done, np.int64)
        errors = {
            position: sampling_error(self.config, self.overrides, int(which[position]), failure)
            for position, failure in tallies.failures.items()
        }
        self._finish(which, sampled_figures(tallies, trials, errors), errors)
        if over.all():
            self.batches.remove(batch)
            self.store.drop_unfinished(batch)
        else:
            batch.which, batch.tallies = batch.part(~over)

    def _solved(self, task: Task, result: Solved) -> None:
        count = len(result.answers)
        self.solving.note(count, result.seconds)
        self.to_solve.add(task.which[count:], first=True)
        self._answered(task.which[:count], result.answers)

    def _answered(self, which: Indexes, answers: list[Answer]) -> None:
        if self.config.method == "auto":
            declined = np.array([isinstance(answer, Declined) for answer in answers])
            if declined.any():
                first = int(declined.argmax())
                self.summary.unsolved.add(which[declined], str(answers[first]))
            self.to_sample.add(which[declined])
            which = which[~declined]
            answers = [answer for answer in answers if not isinstance(answer, Declined)]
        solutions = [answer if isinstance(answer, Solution) else str(answer) for answer in answers]
        errors = {position: why for position, why in enumerate(solutions) if isinstance(why, str)}
        if solutions:
            self._finish(which, exact_figures(self.series, solutions), errors)

    def _finish(self, which: Indexes, figures: pa.Table, errors: dict[int, str]) -> None:
        self.store.save_finished(which, figures, list(errors))
        self.rows.add(which, figures)
        self.ended += len(which)
