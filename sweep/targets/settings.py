"""Groups rows into settings, and finds the best set-up table of each.

A *setting* is a value for each dial that is in neither `across` nor `adjust`. A *case* is a level
and a value of the `across` dials: one line of the set-up table.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sweep.config.config import LEVEL, Targets
from sweep.errors import UsageError
from sweep.stats.bins import Floats, Mask
from sweep.stats.groups import Indexes, best_of, grouped, grouped_as_met
from sweep.targets.agreement import NO_CELL, Candidate, best_agreeing

# Misses that differ only by rounding are ties.
TIE_PLACES = 12
MAX_PAIRS = 20_000_000

Codes = NDArray[np.integer]


class Settings:
    """`codes` holds each dial's value in each row, and the rows are in cell order.

    Row r belongs to setting `of_row[r]`, and `examples` has a row of each setting. Case c is level
    `levels[c]`, with the `across` values of row `cases[c]`.
    """

    def __init__(
        self, targets: Targets, codes: Mapping[str, Indexes], count: int, by_code: bool = False
    ) -> None:
        """`by_code` orders the cases by their codes: a sparse table meets them in any order."""
        fixed = [name for name in codes if name not in targets.across + targets.adjust]
        self.of_row, self.examples = grouped_as_met((codes[name] for name in fixed), count)
        group = grouped if by_code else grouped_as_met
        self._across, firsts = group((codes[name] for name in targets.across), count)
        self._width, depth = len(firsts), len(targets.by_level)
        self.levels, self.cases = np.repeat(np.arange(depth), self._width), np.tile(firsts, depth)
        if len(self.examples) * len(self.cases) > MAX_PAIRS:
            raise UsageError(
                f"{len(self.examples):,} settings for each of {len(self.cases):,} `across` values "
                "are too many to rank; a dial whose values depend on an `across` dial belongs "
                "under `adjust`"
            )
        # For each dial that some cases must share: its values, and which cases share one.
        self._shared: list[tuple[Indexes, Indexes]] = []
        at_cases = {name: codes[name][self.cases] for name in targets.across}
        for name in targets.adjust:
            groups = sharing(targets, name, self.levels, at_cases)
            if groups.max() + 1 < len(groups):
                self._shared.append((codes[name], groups))

    def relaxed(self, costs: Sequence[Floats], among: Indexes) -> Indexes:
        """For each of these settings, each case's best row, whether or not the rows agree.

        `costs` are compared in turn, and each is indexed by level and row.
        """
        place = np.full(len(self.examples), -1)
        place[among] = np.arange(len(among))
        own = np.flatnonzero(place[self.of_row] >= 0)
        setting, across = place[self.of_row[own]], self._across[own]
        rows = np.full((len(among), len(self.cases)), NO_CELL)
        for level in range(len(costs[0])):
            best = best_of(setting * self._width + across, [tied(c[level, own]) for c in costs])
            rows[setting[best], level * self._width + across[best]] = own[best]
        return rows

    def agree(self, rows: Indexes) -> Mask:
        """Whether each set-up table has every `adjust` dial follow only what it may."""
        agreed = np.ones(len(rows), np.bool_)
        for values, groups in self._shared:
            for group in range(groups.max() + 1):
                taken = rows[:, groups == group]
                found = np.where(taken == NO_CELL, -1, values[taken])
                agreed &= ((found == found.max(axis=1)[:, None]) | (found < 0)).all(axis=1)
        return agreed

    def best(self, costs: Sequence[Floats], among: Indexes | None = None) -> Indexes:
        """As `relaxed`, but the best rows that agree."""
        among = np.arange(len(self.examples)) if among is None else among
        rows = self.relaxed(costs, among)
        torn = np.flatnonzero(~self.agree(rows))
        own = np.flatnonzero(np.isin(self.of_row, among[torn]))
        own = own[np.argsort(self.of_row[own], kind="stable")]
        starts, ends = (self.of_row[own].searchsorted(among[torn], s) for s in ("left", "right"))
        sharers = [groups.tolist() for _, groups in self._shared]
        for at, start, end in zip(torn.tolist(), starts.tolist(), ends.tolist(), strict=True):
            rows[at] = best_agreeing(self._candidates(costs, own[start:end]), sharers)
        return rows

    def _candidates(self, costs: Sequence[Floats], rows: Indexes) -> list[list[Candidate]]:
        values = list(zip(*(own[rows].tolist() for own, _ in self._shared), strict=True))
        found: list[list[Candidate]] = [[] for _ in self.cases]
        across, numbers = self._across[rows].tolist(), rows.tolist()
        for level, own in enumerate(tied(np.stack([c[:, rows] for c in costs], -1)).tolist()):
            for case, cost, row, shared in zip(across, own, numbers, values, strict=True):
                found[level * self._width + case].append(Candidate(cost, row, shared))
        return [sorted(candidates) for candidates in found]

    def taken(self, values: Floats, rows: Indexes) -> Floats:
        """What is indexed by level and row, for each case of these set-up tables."""
        return np.where(rows == NO_CELL, np.inf, values[self.levels, rows])

    def keys(self, costs: Sequence[Floats], rows: Indexes) -> Floats:
        """For each set-up table, what a ranking compares in turn. Those with gaps come last."""
        taken = [self.taken(cost, rows) for cost in costs]
        return ranking_keys(taken, rows == NO_CELL)


def ranking_keys(costs: Sequence[Floats], absent: Mask) -> Floats:
    """From the costs of each set-up table's cases, of which the first is the miss."""
    gaps = np.isposinf(costs[0])
    costs = [np.where(gaps, 0, cost) for cost in costs]
    with np.errstate(invalid="ignore", over="ignore"):
        # A running sum adds in one order on every machine.
        means = (cost.cumsum(axis=1)[:, -1] / cost.shape[1] for cost in costs)
        keys = [absent.sum(axis=1), gaps.sum(axis=1), *map(tied, [costs[0].max(axis=1), *means])]
    return np.stack(keys, axis=1)


def best_first(keys: Floats) -> Indexes:
    return np.lexsort(keys.T[::-1])


def sharing(targets: Targets, dial: str, levels: Indexes, across: Mapping[str, Codes]) -> Indexes:
    """Numbers the cases, alike where this dial must have one value."""
    followed = {**across, LEVEL: levels} if targets.levels else across
    names = targets.follows.get(dial, followed if dial in targets.adjust else ())
    return grouped((followed[name] for name in names), len(levels))[0]


def tied(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.round(values, TIE_PLACES)
