"""The cells that a search has played, and what they gave."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sweep.config.config import Config
from sweep.model.cells import Cells
from sweep.model.models import Method
from sweep.model.pairs import Baselines
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.groups import Indexes
from sweep.stats.significance import SURE_Z
from sweep.targets.agreement import NO_CELL
from sweep.targets.bands import MEETS, Band, Estimates, Scores, edges, level_bands, z_among

# The counts of trials short of the cap. They don't depend on it, so a new cap reuses them.
RUNGS = (100, *(500 * 4**power for power in range(22)))
# The first rung is the higher of the first two that the cap is this many times.
FIRST_RUNG_SHARE = 8
# A batch has at most this many cells, which bounds a task's size.
BATCH = 2048


@dataclass(frozen=True)
class CellsToPlay:
    """Cells to play, and their numbers in the search."""

    numbers: Indexes
    cells: Cells
    baselines: Baselines | None
    method: Method
    trials: int


# Gives each wanted column, with NaN for null; and each cell's trials, 0 if it failed or is exact.
Play = Callable[[CellsToPlay], tuple[Mapping[str, Estimates], Ints]]


def rungs(config: Config) -> list[int]:
    """The counts of trials that a cell may have."""
    counts = RUNGS[1:] if config.trials >= FIRST_RUNG_SHARE * RUNGS[1] else RUNGS
    return [*(count for count in counts if 2 * count <= config.trials), config.trials]


class Played:
    """Cells are numbered as they are first asked for, and played when `flush` is called.

    `estimates[cell, column]` holds a figure and the ends of its interval, `edges[cell, want]` a
    band's floor and ceiling, and `costs[:, level, cell]` what a ranking compares.
    A cell is `final` once more trials would change nothing.
    """

    def __init__(self, config: Config, play: Play) -> None:
        assert config.search and config.search.source and config.targets
        self.config, self.targets, self._play = config, config.targets, play
        self.source, self.rungs = config.search.source, rungs(config)
        self.budget = size = config.search.budget
        self._grid, self._closed = config.search.grid, False
        self.columns, self.wants = self.targets.columns, self.targets.wants
        self.count, depth = 0, len(self.targets.by_level)
        self.points = np.zeros((size, len(self.source.lattice.sizes)), np.int64)
        self.rung, self.trials = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.final = np.zeros(size, np.bool_)
        self.estimates = np.zeros((size, len(self.columns), 3))
        self.doubts = np.zeros((size, len(self.columns)), np.int64)
        self.edges = np.zeros((size, len(self.wants), 2))
        self.costs = np.zeros((3, depth, size))
        self.sure = np.zeros((depth, size), np.bool_)
        ends = (end for want in self.wants for end in (want.low, want.high) if end)
        self._edges_vary = any(end.reads & config.cells.varying().keys() for end in ends)
        self._numbers: dict[bytes, int] = {}
        self._asked: dict[int, int] = {}  # the rung that each waiting cell is to reach
        self.known = 0  # the cells below this number have been played

    @property
    def spent(self) -> bool:
        return self.count == self.budget

    def ask(self, points: Ints, rung: int = 0) -> Indexes:
        """The numbers of these cells, or NO_CELL for those that the budget has no room for."""
        numbers = []
        for point in points:
            if (key := point.tobytes()) not in self._numbers and not self.spent:
                self._numbers[key], self.points[self.count] = self.count, point
                self.count += 1
            numbers.append(self._numbers.get(key, NO_CELL))
        found = np.array(numbers, np.intp)
        self.raise_to(found, rung)
        return found

    def raise_to(self, cells: Indexes, rung: int) -> None:
        """Have these cells played to at least that rung."""
        for cell in cells[cells != NO_CELL].tolist():
            if cell >= self.known or (rung > self.rung[cell] and not self.final[cell]):
                self._asked[cell] = max(rung, self._asked.get(cell, 0))

    def promote(self, cells: Indexes) -> bool:
        """Raise the least played of these cells by one rung. False if all are final."""
        cells = cells[(cells != NO_CELL) & ~self.final[cells]]
        if len(cells):
            self.raise_to(cells, int(self.rung[cells].min()) + 1)
        return bool(len(cells))

    def flush(self) -> Indexes:
        """Play what has been asked for. Gives those cells."""
        groups: defaultdict[tuple[int, bool], list[int]] = defaultdict(list)
        for cell, rung in sorted(self._asked.items()):
            groups[rung, cell >= self.known].append(cell)
        for (rung, new), cells in sorted(groups.items()):
            for start in range(0, len(cells), BATCH):
                self._take(np.array(cells[start : start + BATCH]), rung, new)
        changed, self._asked, self.known = np.array(sorted(self._asked), np.intp), {}, self.count
        if len(changed):
            self._score(changed)
        return changed

    def close(self) -> None:
        """No cell will be added: from now on, judge them as the table's ranking will."""
        self._closed = True
        self._score(np.arange(self.count))

    def hopes(self, cells: Indexes, z: float) -> Floats:
        """The costs that these cells would have if each were z standard errors luckier."""
        open_ = ~self.final[cells]
        levels = self._bands(cells, z, open_, guess=True)
        lucky = [[replace(band, value=band.luckiest()) for band in bands] for bands in levels]
        hopes = np.array(Scores.of(lucky).costs)
        # A figure that is null may only be rare.
        hopes[:2] = np.where(np.isinf(hopes[0]), np.array([0, -np.inf])[:, None, None], hopes[:2])
        return np.where(open_, np.where(np.isposinf(hopes), 0, hopes), self.costs[:, :, cells])

    def _score(self, cells: Indexes) -> None:
        z = z_among(self.count) if self._closed else SURE_Z
        scores = Scores.of(self._bands(cells, z, self.trials[cells] > 0))
        if self._closed and self.count < self._grid:
            scores = scores.surest_first(self.targets)
        self.costs[:, :, cells], self.sure[:, cells] = scores.costs, scores.verdict == MEETS

    def _take(self, numbers: Indexes, rung: int, new: bool) -> None:
        cells, baselines = self.source.cells(self.points[numbers])
        if new and (self._edges_vary or not numbers[0]):
            for at, pair in enumerate(edges(self.targets, cells).values()):
                self.edges[numbers, at] = np.transpose(pair)
        elif new:
            self.edges[numbers] = self.edges[0]
        method = self.config.method if new else "sample"  # exact has had its turn
        found, trials = self._play(CellsToPlay(numbers, cells, baselines, method, self.rungs[rung]))
        for at, column in enumerate(self.columns):
            self.estimates[numbers, at] = np.transpose(found[column][:3])
            self.doubts[numbers, at] = found[column].doubts
        self.rung[numbers], self.trials[numbers] = rung, trials
        self.final[numbers] = (trials < self.rungs[rung]) | (trials == self.config.trials)

    def _bands(self, cells: Indexes, z: float, wide: Mask, guess: bool = False) -> list[list[Band]]:
        """With `guess`, a figure such as a median is given a rough and smooth interval."""
        estimates, figures = {}, self.config.model.figures
        for at, column in enumerate(self.columns):
            value, low, high = self.estimates[cells, at].T
            found = Estimates(value, low, high, self.doubts[cells, at])
            if figures[column].interval:
                found = found.widened(z, figures[column].share, wide)
            elif guess:
                reach = z * (abs(found.value) + 1) / np.sqrt(np.maximum(self.trials[cells], 1))
                found = Estimates(found.value, found.value - reach, found.value + reach)
            estimates[column] = found
        pairs = {want: tuple(self.edges[cells, at].T) for at, want in enumerate(self.wants)}
        return level_bands(self.targets, estimates, pairs)
