"""Cuts a sweep into tasks by measured speed, and turns their results into rows.

The clock decides only how the work is split, and no split shows in a row.
"""

import heapq
import time
from dataclasses import replace
from itertools import compress
from math import inf

import numpy as np
import pyarrow as pa

from sweep.engines.interface import Declined, Solution
from sweep.runner.pools.local import TICK_SECONDS
from sweep.runner.schedule.batch import Batch, Pace
from sweep.runner.schedule.plan import Plan, Status, Store
from sweep.runner.schedule.row_order import Rows, rows_at
from sweep.runner.schedule.tasks import Answer, Sampled, Solved, Task
from sweep.runner.session import Session
from sweep.stats.bins import Mask
from sweep.stats.groups import Indexes
from sweep.stats.sketch import MAX_VALUES
from sweep.table.figures import exact_figures, sampled_figures, with_gaps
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
# With `per`, they are sized as if each cell will have this many keys.
USUAL_KEYS = 100
# How many results, for each worker, may wait behind a slow one.
EARLY_RESULTS = 4


class CellQueue:
    """Cells that wait to be started, lowest first, in runs that have had as many trials."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, Indexes, int]] = []
        self.count = 0

    def add(self, which: Indexes, done: int = 0) -> None:
        if len(which):
            heapq.heappush(self._runs, (int(which[0]), which, done))
            self.count += len(which)

    @property
    def next_done(self) -> int:
        """The trials that the next run has had."""
        return self._runs[0][2]

    def take(self, most: int) -> Indexes:
        _, run, done = heapq.heappop(self._runs)
        self.count -= len(run)
        self.add(run[most:], done)
        return run[:most]


class Scheduler:
    """Fills in the missing rows, as `fill_pool` and `take_result` are called in turn."""

    def __init__(
        self, session: Session, plan: Plan, store: Store, rows: Rows, status: Status
    ) -> None:
        self.session, self.pool, self.series = session, session.pool, session.config.model.tallied
        self.plan, self.store, self.rows, self.status = plan, store, rows, status
        self.stops = stopping_points(plan.trials) if plan.precision else [plan.trials]
        self.to_solve, self.to_sample = CellQueue(), CellQueue()
        self.batches: list[Batch] = []
        # Each task's batches. There are several if its batch was split meanwhile.
        self.running: dict[Task, list[Batch]] = {}
        new = np.ones(len(rows.missing), np.bool_)
        for which, done in store.begun(rows.missing):
            new[rows.missing.searchsorted(which)] = False
            status.resumed_trials += len(which) * done
            self.to_sample.add(which, done)
        which = rows.missing[new]
        if plan.method == "sample" or not len(which):
            self.to_sample.add(which)
        elif declined := session.exact_declines:
            self._answered(which, [declined] * len(which), [None] * len(which))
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
        solving = any(task.engine == "exact" for task in self.running)
        return bool(self.batches or waiting or solving)

    def take_result(self) -> None:
        """Wait a moment for a task to end, and take in its result."""
        finished = self.pool.wait(TICK_SECONDS) if self.running else None
        if finished and finished[0] in self.running:  # an earlier evaluation's is of no use
            task, result = finished
            self.status.task_seconds += result.seconds
            if isinstance(result, Solved):
                self._solved(task, result)
            elif isinstance(result, Sampled):
                self._sampled(task, result)
        for batch in self.batches:
            if time.monotonic() >= batch.save_by:
                self.store.save_unfinished(batch)
                batch.save_by = inf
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
            batch = self._open()
            self._review(batch)  # the store may have had all the trials that it needs
            return batch in self.batches and self._ask(batch)
        if self.to_solve.count:
            count = self._bounded(self._share(self.session.solving, self.to_solve.count), 1)
            which, patient = self.to_solve.take(count), self.plan.method != "auto"
            task = Task("exact", which, seconds=self.pool.task_seconds, patient=patient)
            return self._submit(task, [])
        return False

    def _bounded(self, cells: int, trials: int) -> int:
        """That many cells, or as many as a batch has room for."""
        values = sum(
            min(trials, series.kind.outcomes or MAX_VALUES) * (USUAL_KEYS if series.per else 1)
            for series in self.series
        )
        return max(1, min(cells, BATCH_SERIES // len(self.series), BATCH_VALUES // values))

    def _trials_left(self) -> int:
        begun = sum(len(batch.which) * sum(map(len, batch.unasked)) for batch in self.batches)
        return begun + self.to_sample.count * self.stops[0]

    def _share(self, pace: Pace, left: int) -> int:
        """How much of the work that is left to put in one task."""
        fair = max(left // (DEPTH * self.pool.width), pace.within(SHORTEST_SECONDS))
        return min(fair, pace.within(self.pool.task_seconds))

    def _open(self) -> Batch:
        """A batch of the next cells that wait."""
        each = min(self.plan.trials, USUAL_TRIALS) if self.plan.precision else self.plan.trials
        done = self.to_sample.next_done
        count = self._share(self.session.sampling, self._trials_left()) // max(1, each - done)
        which = self.to_sample.take(self._bounded(count, max(each, done)))
        tallies = self.store.tallies(which) if done else Tallies(self.series, len(which))
        batch = Batch(which, tallies, done)
        batch.aim_at(next(stop for stop in self.stops if stop >= done))
        self.batches.append(batch)
        return batch

    def _ask(self, batch: Batch) -> bool:
        pace = batch.pace if batch.pace.known else self.session.sampling
        trials = batch.ask(max(1, self._share(pace, self._trials_left()) // len(batch.which)))
        task = Task(self.session.sampler, batch.which, trials, self.pool.task_seconds)
        return self._submit(task, [batch])

    def _submit(self, task: Task, batches: list[Batch]) -> bool:
        task = replace(task, part=self.session.part)
        self.running[task] = batches
        self.pool.submit(task)
        return True

    def _sampled(self, task: Task, result: Sampled) -> None:
        self.store.save_read(result.read)
        self.session.sampling.note(result.played, result.seconds)
        self.status.trials += result.played
        self.status.replayed += result.replayed
        # Cells that have failed since the task began are in no batch.
        waiting = [batch for batch in self.running.pop(task) if batch in self.batches]
        while waiting:
            batch = waiting.pop()
            positions = task.which.searchsorted(batch.which)
            stops = result.stops[positions]
            if (behind := stops != stops[0]).any():
                waiting += [self._split(batch, behind), batch]
                continue
            whole = len(positions) == len(task.which)
            tallies = result.tallies if whole else result.tallies.take(positions)
            batch.pace.note(result.played, result.seconds)
            batch.receive(task.trials, int(stops[0]), tallies)
            if batch.untouched:  # to be batched anew, by their real speed
                self.batches.remove(batch)
                self.to_sample.add(batch.which)
            else:
                self._review(batch)

    def _split(self, batch: Batch, chosen: Mask) -> Batch:
        other = batch.split_off(chosen)
        self.batches.insert(self.batches.index(batch) + 1, other)
        for batches in self.running.values():
            if batch in batches:
                batches.append(other)
        return other

    def _review(self, batch: Batch) -> None:
        """Finish the cells that have failed, or that need no more trials."""
        failed = batch.failed()
        if failed.any():
            self._retire(batch, failed)
        if failed.all() or batch.done < batch.goal:
            return
        over = np.ones(len(batch.which), np.bool_)
        if batch.done < self.plan.trials:
            over = precise_enough(batch.tallies, batch.done, self.plan.precision)
            batch.aim_at(next(stop for stop in self.stops if stop > batch.done))
        if over.any():
            self._retire(batch, over)

    def _retire(self, batch: Batch, over: Mask) -> None:
        """Make the rows of those cells, which have all failed or are all sound."""
        ended = batch if over.all() else batch.split_off(over)
        which, tallies = ended.which, ended.tallies
        errors = {at: self.session.error(int(which[at]), f) for at, f in tallies.failures.items()}
        figures = sampled_figures(tallies, np.full(len(which), ended.done, np.int64), errors)
        if self.session.config.model.face_down:
            figures = with_gaps(figures, {} if errors else tallies.gaps)
        if not errors:
            self.store.save_sampled(ended, figures)
        self._finish(which, figures, errors)
        if ended is batch:
            self.batches.remove(batch)
            self.store.drop_unfinished(batch)

    def _solved(self, task: Task, result: Solved) -> None:
        del self.running[task]
        count = len(result.answers)
        self.session.solving.note(count, result.seconds)
        self.to_solve.add(task.which[count:])
        self._answered(task.which[:count], result.answers, result.baselines)

    def _answered(
        self, which: Indexes, answers: list[Answer], baselines: list[Answer | None]
    ) -> None:
        located, pairs = self.session.located, list(zip(answers, baselines, strict=True))
        if self.plan.method == "auto":
            reasons = [self._why_sampled(*pair) for pair in pairs]
            declined = np.array(list(map(bool, reasons)))
            if declined.any():
                self.status.unsolved.add(which[declined], reasons[int(declined.argmax())])
            self.to_sample.add(which[declined])
            which, pairs = which[~declined], list(compress(pairs, ~declined))
        solutions = [a if isinstance(a, Solution) else located(a) for a, _ in pairs]
        bases = [b if isinstance(b, Solution) else None for _, b in pairs]
        errors = {position: why for position, why in enumerate(solutions) if isinstance(why, str)}
        if solutions:
            figures = exact_figures(self.session.config.model.series, solutions, bases)
            if self.session.config.model.face_down:
                gaps = {at: x.gap for at, x in enumerate(solutions) if isinstance(x, Solution)}
                figures = with_gaps(figures, gaps)
            if len(sound := np.delete(np.arange(len(which)), list(errors))):
                self.store.save_solved(which[sound], rows_at(figures, sound))
            self._finish(which, figures, errors)

    def _why_sampled(self, answer: Answer, baseline: Answer | None) -> str:
        """Why `auto` can't give this cell an exact row, or "" if it can."""
        located = self.session.located
        if isinstance(answer, Declined):
            return located(answer)
        if isinstance(answer, Solution) and isinstance(baseline, Declined):
            return f"in its baseline, {located(baseline)}"
        return ""

    def _finish(self, which: Indexes, figures: pa.Table, errors: dict[int, str]) -> None:
        for at in sorted(errors):
            self.status.failed.add(which[at : at + 1], errors[at])
        self.rows.add(which, figures)
        self.status.finished += len(which)
