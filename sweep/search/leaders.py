"""How the plans that have been tried stand against the targets, and which of them leads."""

from dataclasses import dataclass

import numpy as np

from sweep.search.played import Played
from sweep.stats.bins import Ints
from sweep.stats.groups import Indexes
from sweep.targets.agreement import NO_CELL
from sweep.targets.settings import ranking_keys

_WORST_MISS = 2  # its place among a ranking's keys


@dataclass(frozen=True, eq=False)
class Tried:
    """A plan, and the number of each case's cell."""

    plan: Ints
    cells: Indexes


class Leaders:
    """`levels` has each case's level. The leader took the lead once `since` cells were played."""

    def __init__(self, played: Played, levels: Ints) -> None:
        self._played, self._levels = played, levels
        self._past: list[Tried] = []
        self._known_keys: dict[Tried, list[float]] = {}
        self.since = 0

    @property
    def first(self) -> Tried | None:
        return self._past[-1] if self._past else None

    @property
    def worst(self) -> float:
        """The leader's worst miss."""
        keys = self._keys(self.first) if self.first else [1.0]
        return np.inf if any(keys[:_WORST_MISS]) else keys[_WORST_MISS]

    def consider(self, tried: Tried) -> bool:
        """Whether this plan leads, which it may now come to."""
        if self.first is None or self._keys(tried) < self._keys(self.first):
            self._past = [*(one for one in self._past if one is not tried), tried]
            self.since = self._played.count
        return tried is self.first

    def review(self) -> None:
        """Call it after any play. More trials may have shown that the leader was only lucky."""
        self._known_keys.clear()
        while len(self._past) > 1 and self._keys(self._past[-2]) < self._keys(self._past[-1]):
            self._past.pop()

    def meets(self, tried: Tried) -> bool:
        """Whether its figures, taken at face value, are all in their bands."""
        return not any(self._keys(tried)[: _WORST_MISS + 1])

    def unsure(self, tried: Tried) -> Indexes:
        """Its cells that are not surely in their bands."""
        sure = self._played.sure[self._levels, tried.cells] & (tried.cells != NO_CELL)
        return tried.cells[np.flatnonzero(~sure)]

    def may_meet(self, tried: Tried) -> bool:
        """Whether only noise may be keeping it from the targets."""
        if (tried.cells == NO_CELL).any() or self._played.final[tried.cells].all():
            return False
        hopes = self._played.hopes(tried.cells, 2.0)[0]
        return not hopes[self._levels, np.arange(len(tried.cells))].any()

    def _keys(self, tried: Tried) -> list[float]:
        if tried not in self._known_keys:
            absent = tried.cells == NO_CELL
            costs = np.where(absent, np.inf, self._played.costs[:, self._levels, tried.cells])
            self._known_keys[tried] = ranking_keys(list(costs[:, None]), absent[None])[0].tolist()
        return self._known_keys[tried]
