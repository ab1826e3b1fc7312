"""Plays the cells that a search asks for, and gathers each one's last row."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from math import inf

import numpy as np
import pyarrow as pa

from sweep.runner.evaluate import evaluate
from sweep.runner.notes.failures import cell_name
from sweep.runner.notes.progress import Progress
from sweep.runner.notes.summary import counted
from sweep.runner.schedule.plan import CellList, Plan, Status
from sweep.runner.schedule.row_order import rows_at
from sweep.runner.session import Session
from sweep.runner.store.batches import BatchCheckpoints
from sweep.search.played import CellsToPlay, Played
from sweep.search.steer import Standing, steer
from sweep.stats.bins import Ints
from sweep.stats.groups import Indexes
from sweep.table import arrays
from sweep.table.evidence import evidence
from sweep.table.source import InMemory
from sweep.targets.bands import Estimates

PIECE_ROWS = 4096
# Where there is no bar to show it, the search says how it stands this often.
NOTE_SECONDS = 10.0
# A run that is over within this time tells of its failures only once, at the end.
BRIEF_SECONDS = 0.5


class Searching:
    """After `run`, `config` has the cells that were played, and `rows` gives their figures."""

    def __init__(
        self, session: Session, progress: Progress, store: BatchCheckpoints | None = None
    ) -> None:
        self.config, self._session, self._store = session.config, session, store
        self._progress, self._standing = progress, Standing()
        self.played = played = Played(self.config, self._play)
        self._certain = self.config.model.certain(self.config.cells)
        self._tables: list[pa.Table] = []
        self._row = np.zeros(played.budget, np.intp)  # each cell's latest, among all in `_tables`
        self._rows = 0
        self._ran = np.zeros(played.budget, np.bool_)
        self._unsolved: dict[int, str] = {}
        self._work, self._failure = Status(), ""
        self._started = self._noted = time.monotonic()

    def run(self, status: Status, watch: Callable[[Standing], None] = lambda _: None) -> None:
        """`status` is given the work done, by the cells' final numbers."""
        played = self.played
        for self._standing in steer(played):
            watch(self._standing)
        self._progress.remark = ""
        self._order = played.source.lattice.in_cell_order(played.points[: played.count])
        cells, baselines = played.source.cells(played.points[self._order])
        assert self.config.search
        grid = max(self.config.search.grid, played.count)
        search = replace(self.config.search, grid=grid, source=None)
        self.config = replace(self.config, cells=cells, baselines=baselines, search=search)

        status.finished = int(self._ran.sum())
        status.reused = played.count - status.finished
        status.trials, status.replayed = self._work.trials, self._work.replayed
        status.task_seconds = self._work.task_seconds
        final = np.argsort(self._order)
        status.unsolved = CellList(self._work.unsolved.count)
        status.unsolved.first = sorted((int(final[n]), why) for n, why in self._unsolved.items())
        for which, figures in self.rows():
            for at in np.flatnonzero(arrays.present(figures["error"])).tolist():
                status.failed.add(which[at : at + 1], figures["error"][at].as_py())

    def rows(self) -> Iterator[tuple[Indexes, pa.Table]]:
        """The cells and their figures, in order and some at a time."""
        if len(self._tables) > 1:
            self._tables = [pa.concat_tables(self._tables).combine_chunks()]
        for start in range(0, len(self._order), PIECE_ROWS):
            numbers = self._order[start : start + PIECE_ROWS]
            yield start + np.arange(len(numbers)), rows_at(self._tables[0], self._row[numbers])

    def _play(self, batch: CellsToPlay) -> tuple[Mapping[str, Estimates], Ints]:
        config = replace(
            self.config, cells=batch.cells, baselines=batch.baselines, trials=batch.trials
        )
        which, work, store = np.arange(len(batch.cells)), self._work, self._store
        self._session.turn_to(config)
        if store:
            store.turn_to(config)
        self._ran[batch.numbers] |= ~store.finished(which) if store else True
        work.failed.first, work.unsolved.first = [], []
        plan = Plan(batch.method, batch.trials, config.precision)
        pieces = evaluate(self._session, which, plan, store, work, self._show)
        table = pa.concat_tables(figures for _, figures in pieces)
        self._unsolved |= {int(batch.numbers[at]): why for at, why in work.unsolved.first}
        if work.failed.first and not self._failure:
            cell, error = work.failed.first[0]
            self._failure = f"{cell_name(batch.cells, cell)}: {error}"
        self._tables.append(table)
        self._row[batch.numbers], self._rows = self._rows + which, self._rows + len(which)
        source = InMemory(table)
        found = {
            column: Estimates(*evidence(source, config, batch.cells, self._certain, column))
            for column in self.played.columns
        }
        return found, arrays.filled(table["trials"], np.int64, 0)

    def _show(self, work: Status) -> None:
        played, now, words = self.played, time.monotonic(), _in_words(self._standing)
        assert self.config.search
        total = min(played.budget, self.config.search.grid)
        done = played.known or min(work.finished + work.reused, total)
        self._progress.remark = words
        self._progress.update(total, Status(finished=done, trials=work.trials))
        if not self._progress.has_bar and now > self._noted + NOTE_SECONDS:
            self._noted = now
            self._progress.busy(f"searched {done:,} of {total:,} cells{words and '; '}{words}")
        if self._failure and now > self._started + BRIEF_SECONDS:
            self._started = inf
            Progress().note(f"a cell failed, and the others go on: {self._failure}", "warning")


def _in_words(standing: Standing) -> str:
    if standing.racing:
        return "giving the leaders all their trials"
    if standing.found:
        return f"{counted(standing.found, 'setting')} found"
    if standing.worst == 0:
        return "a setting may work"
    return f"nearest misses by {standing.worst:.2g}" if standing.worst < inf else ""
