"""Gives more trials to the settings that might lead, until the leaders have all of theirs."""

from collections.abc import Iterator

import numpy as np

from sweep.search.played import Played
from sweep.stats.bins import Floats
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL
from sweep.targets.settings import Settings, best_first

# The settings that get every trial: as many as `sweep rank` prints.
LEADERS = 6
# A setting drops out of the race for first place once this much luck wouldn't win it.
HOPEFUL_Z = 3.5
FIRST_WIDTH, MOST_WIDTH = 2, 512


def race(played: Played, most_trials: float) -> Iterator[None]:
    """Yields after each round. The race for first place ends once it has played `most_trials`."""
    played.close()
    lattice, count = played.source.lattice, played.count
    order = lattice.in_cell_order(played.points[:count])
    codes = {name: played.points[order, number] for name, number in lattice.numbers.items()}
    # Places in a huge domain would overflow when they are combined.
    codes = {name: np.unique(own, return_inverse=True)[1] for name, own in codes.items()}
    settings = Settings(played.targets, codes, count)
    limit = int(played.trials[:count].sum()) + most_trials
    for _ in _Race(played, settings, order, HOPEFUL_Z).rounds(1):
        yield
        if played.trials[:count].sum() > limit:
            break
    yield from _Race(played, settings, order, 0).rounds(LEADERS)


class _Race:
    """Ranks the settings as if each cell that lacks trials were z standard errors luckier.

    Row r is the search's cell `order[r]`. A setting's rows may disagree until it is `_solved`,
    so its keys till then are only a bound.
    """

    def __init__(self, played: Played, settings: Settings, order: Indexes, z: float) -> None:
        self._played, self._settings, self._order, self._z = played, settings, order, z
        self._row_of, every = np.argsort(order), np.arange(len(settings.examples))
        self._costs = self._costs_of(order)
        self._rows = settings.relaxed(list(self._costs), every)
        self._keys = settings.keys(list(self._costs), self._rows)
        self._solved = settings.agree(self._rows)

    def rounds(self, leaders: int) -> Iterator[None]:
        """Until the first `leaders` settings have only final cells."""
        played, width = self._played, FIRST_WIDTH
        while True:
            top = self._top(leaders + width)
            cells = np.where(self._rows[top] == NO_CELL, NO_CELL, self._order[self._rows[top]])
            settled = (played.final[cells] | (cells == NO_CELL)).all(axis=1)
            waiting = ~settled & (np.cumsum(settled) < leaders)
            if not waiting.any():
                return
            for own in cells[waiting]:
                played.promote(own)
            changed = played.flush()
            self._costs[:, :, self._row_of[changed]] = self._costs_of(changed)
            self._solve(np.unique(self._settings.of_row[self._row_of[changed]]))
            width = min(MOST_WIDTH, width + 1 + width // 4)
            yield

    def _top(self, count: int) -> Indexes:
        while True:
            top = best_first(self._keys)
            if self._solved[top[:count]].all():
                return top[:count]
            near = top[: 4 * count]
            self._solve(near[~self._solved[near]])

    def _solve(self, among: Indexes) -> None:
        self._rows[among] = self._settings.best(list(self._costs), among)
        self._keys[among] = self._settings.keys(list(self._costs), self._rows[among])
        self._solved[among] = True

    def _costs_of(self, cells: Indexes) -> Floats:
        return self._played.hopes(cells, self._z) if self._z else self._played.costs[:, :, cells]
