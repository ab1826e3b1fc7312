"""Draws cells evenly from a grid, however few of its points pass `require`.

Dials that nothing ties together are drawn apart. Each group of tied dials is listed if it is
small, drawn by rejection if enough of it passes, and otherwise by Markov chains, which
multilevel splitting (Au and Beck's subset simulation, 2001) first leads to the points that pass.
"""

import copy
import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction

import numpy as np

from sweep.chance.draws import Draws
from sweep.config.sparse.lattice import Lattice
from sweep.stats.bins import Floats, Ints

MOST_LISTED = 1 << 18
BLOCK = 2048
# Rejection needs this many of the first TRIED points to pass.
TRIED, FEWEST_PASSED = 16 * BLOCK, 256
# Splitting keeps this share of the chains at each level, and gives up after so many steps.
KEPT, PATIENCE = 0.25, 400
STEPS_A_DIAL = 12
# With no count to go by, the cells are all found once this many blocks bring no new one.
IDLE_BLOCKS = 8


def tied_groups(ties: Iterable[Collection[int]], apart: Collection[int]) -> list[list[int]]:
    """The sets of dials that are tied, directly or through others, leaving out those `apart`."""
    groups: list[set[int]] = []
    for tie in filter(None, (set(tie).difference(apart) for tie in ties)):
        joined = tie.union(*(group for group in groups if group & tie))
        groups = [*(group for group in groups if not group & tie), joined]
    return sorted(map(sorted, groups))


class Group:
    """Some tied dials, with `pinned` values for the others that they are tied to."""

    def __init__(
        self, lattice: Lattice, dials: list[int], pinned: Mapping[int, int], draws: Draws
    ) -> None:
        self._lattice, self.dials, self._pinned, self._draws = lattice, dials, pinned, draws
        self._sizes = lattice.sizes[dials]
        self._chains: Ints | None = None
        self._spare = np.zeros((0, len(dials)), np.int64)
        self.listed = self._list()
        self.count = self._estimate() if self.listed is None else len(self.listed)

    def drawing_on(self, draws: Draws) -> "Group":
        """A copy that starts where this one has got to, and leaves it as it is."""
        other = copy.copy(self)
        other._draws, other._chains = draws, copy.copy(self._chains)
        return other

    def draw(self, count: int) -> Ints:
        if self.listed is not None:
            return self.listed[self._draws.below(len(self.listed), count)]
        found = self._spare
        while len(found) < count:
            if self._chains is None:
                more = self._passing(4 * BLOCK)
            else:
                for _ in range(STEPS_A_DIAL * len(self.dials)):
                    self._step(self._chains, np.zeros(BLOCK), 0)
                more = self._chains
            found = np.concatenate([found, more])
        self._spare = found[count:]
        return found[:count]

    def _faults(self, rows: Ints, graded: bool = False) -> Floats:
        dials = self.dials[: rows.shape[1]]
        points = np.zeros((len(rows), len(self._lattice.sizes)), np.int64)
        points[:, list(self._pinned)], points[:, dials] = list(self._pinned.values()), rows
        return self._lattice.faults(points, [*dials, *self._pinned], graded)

    def _list(self) -> Ints | None:
        rows = np.zeros((1, 0), np.int64)
        for size in self._sizes.tolist():
            if len(rows) * size > MOST_LISTED:
                return None
            rows = crossed(rows, np.arange(size)[:, None])
            if not len(rows := rows[self._faults(rows) == 0]):
                break
        return rows

    def _passing(self, count: int) -> Ints:
        rows = self._draws.below(self._sizes, count, len(self.dials))
        return rows[np.flatnonzero(self._faults(rows) == 0)]

    def _estimate(self) -> int:
        passed = len(self._passing(TRIED))
        share = Fraction(passed, TRIED) if passed >= FEWEST_PASSED else self._split()
        return math.ceil(share * math.prod(self._sizes.tolist()))

    def _split(self) -> Fraction:
        """Lead the chains to the points that pass, and give those points' share of all."""
        chains = self._draws.below(self._sizes, BLOCK, len(self.dials))
        faults, level, share, idle = self._faults(chains, True), math.inf, Fraction(1), 0
        while level > 0:
            if len(lower := np.sort(faults[faults < level])):
                level, idle = float(lower[min(len(lower), int(KEPT * BLOCK)) - 1]), 0
                kept = np.flatnonzero(faults <= level)
                share *= Fraction(len(kept), BLOCK)
                copies = kept[np.arange(BLOCK) % len(kept)]
                chains, faults = chains[copies], faults[copies]
            elif idle > PATIENCE:
                return Fraction(0)
            for _ in range(2 * len(self.dials)):
                self._step(chains, faults, level)
                idle += 1
        self._chains = chains
        return share

    def _step(self, chains: Ints, faults: Floats, level: float) -> None:
        """One Metropolis step. Each move is as likely as its reverse, so even stays even."""
        draws, rows, moved = self._draws, np.arange(BLOCK), chains.copy()
        one, other = draws.below(len(self.dials), 2, BLOCK)
        kind, step = draws.below(6, BLOCK), draws.steps(self._sizes[one], BLOCK)
        own = draws.steps(self._sizes[other], BLOCK)
        moved[rows, one] += step
        # A second dial may move too, so that a sum or a difference can stay as it is.
        moved[rows, other] += np.choose(kind, [0, 0, -step, -step, step, own])
        inside = np.flatnonzero(((moved >= 0) & (moved < self._sizes)).all(axis=1))
        if len(inside):
            found = self._faults(moved[inside], level > 0)
            taken = inside[found <= level]
            chains[taken], faults[taken] = moved[taken], found[found <= level]


class CellSampler:
    """The cells that have the `pinned` values. There are `count`: exactly so, if `counted`.

    Samplers that are given the same `groups` share what work they can.
    """

    def __init__(
        self,
        lattice: Lattice,
        draws: Draws,
        pinned: Mapping[int, int] | None = None,
        groups: dict[object, Group] | None = None,
    ) -> None:
        self._sizes, self._draws = lattice.sizes, draws
        self._pinned = {n: 0 for n, size in enumerate(lattice.sizes) if size == 1}
        self._pinned |= pinned or {}
        self._groups: list[Group] = []
        self.count, self.counted = 0, True
        if lattice.faults(self._blank(1), self._pinned)[0]:
            return
        groups = {} if groups is None else groups
        for dials in tied_groups(lattice.ties, self._pinned):
            near = frozenset().union(*(tie for tie in lattice.ties if tie & {*dials}))
            context = {dial: self._pinned[dial] for dial in sorted(near.difference(dials))}
            if (key := (*dials, *context.items())) not in groups:
                groups[key] = Group(lattice, dials, context, draws)
            self._groups.append(groups[key])
        taken = {*self._pinned, *(dial for group in self._groups for dial in group.dials)}
        self._free = [dial for dial in range(len(self._sizes)) if dial not in taken]
        self.count = math.prod(
            [*self._sizes[self._free].tolist(), *(g.count for g in self._groups)]
        )
        self.counted = all(group.listed is not None for group in self._groups)

    def draw(self, count: int) -> Ints:
        """Points of cells, which may repeat."""
        points = self._blank(count)
        points[:, self._free] = self._draws.below(self._sizes[self._free], count, len(self._free))
        for group in self._groups:
            points[:, group.dials] = group.draw(count)
        return points

    def distinct(self, count: int) -> Ints:
        """That many different cells, or all. A larger count begins with the same ones."""
        if self.counted and self.count <= count:
            return self._all()
        seen: dict[bytes, None] = {}
        idle = 0
        while len(seen) < count and (self.counted or idle < IDLE_BLOCKS):
            before = len(seen)
            seen |= dict.fromkeys(map(np.ndarray.tobytes, self.draw(BLOCK)))
            idle = 0 if len(seen) > before else idle + 1
        return np.frombuffer(b"".join(seen), np.int64).reshape(len(seen), -1)[:count]

    def _all(self) -> Ints:
        parts = [([dial], np.arange(self._sizes[dial])[:, None]) for dial in self._free]
        parts += [(group.dials, group.listed) for group in self._groups if group.listed is not None]
        rows = np.zeros((1, 0), np.int64)
        for _, own in parts:
            rows = crossed(rows, own)
        points = self._blank(len(rows))
        points[:, [dial for dials, _ in parts for dial in dials]] = rows
        return points

    def _blank(self, count: int) -> Ints:
        points = np.zeros((count, len(self._sizes)), np.int64)
        points[:, list(self._pinned)] = list(self._pinned.values())
        return points


def crossed(rows: Ints, others: Ints) -> Ints:
    """Each row, followed by each of the others."""
    return np.hstack([np.repeat(rows, len(others), axis=0), np.tile(others, (len(rows), 1))])
