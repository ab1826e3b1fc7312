"""A grid as points: for each dial, a place in its domain. Not every point is a cell."""

import itertools
import math
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from sweep.chance.draws import Draws
from sweep.config.space.arithmetic import arithmetic
from sweep.config.space.dials import Dial, Listed, Range
from sweep.config.space.expand import (
    Space,
    cells_of,
    evaluated,
    names_of,
    pieces_in,
    with_derived,
    with_dial,
)
from sweep.config.space.grid import Fault, Grid, encoded, where
from sweep.config.space.offers import Offer
from sweep.config.sparse.distances import Distance
from sweep.config.sparse.domains import Domain, domain_of
from sweep.errors import ConfigError
from sweep.model.cells import Cells, Column
from sweep.rules.parse import Expression
from sweep.stats.bins import Floats, Ints, Mask
from sweep.stats.groups import Indexes, grouped

# A dial's domain is gathered from at most this many combinations of the dials that it uses.
MOST_CONTEXTS = 8192
_MOST_CORNERS = 10  # dials


class Lattice:
    """Dials go by their numbers in `space.dials`, and points are arrays of rows by dials."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.numbers = {dial.name: number for number, dial in enumerate(space.dials)}
        # The dials that each name rests on, itself included.
        self._rests: dict[str, frozenset[int]] = {}
        self.domains: list[Domain] = []
        for number, dial in enumerate(space.dials):
            used = self._behind(dial.form.reads)
            self.domains.append(self._domain(dial, sorted(used)))
            self._rests |= dict.fromkeys(names_of(dial), used | {number})
        for name, expression in space.derived.items():
            self._rests[name] = self._behind(expression.reads)
        self.sizes = np.array([domain.size for domain in self.domains], np.int64)
        self._rules = [(rule, self._behind(rule.reads)) for rule in space.require]
        # The sets of dials that some rule, or some dial's range, ties together.
        self.ties = [dials for _, dials in self._rules]
        self.ties += [
            self._rests[dial.name]
            for dial, domain in zip(space.dials, self.domains, strict=True)
            if not domain.always
        ]

    def faults(self, points: Ints, dials: Collection[int], graded: bool = False) -> Floats:
        """For each point, how many of the `ties` within these dials it breaks.

        If `graded`, each counts for more, the further it is from holding. An expression that
        can't be worked out breaks nothing here: `cells` raises it.
        """
        known = frozenset(dials)
        wanted = frozenset().union(*(tie for tie in self.ties if tie <= known))
        grid, total = self._grid(points, sorted(wanted), quick=True)
        total = total if graded else np.minimum(total, 1)
        for number, (rule, tie) in enumerate(self._rules):
            if tie <= known:
                grid = with_derived(self.space, grid, rule.reads)
                broken = _broken(rule, grid)
                total += broken * (1 + self._distances[number].of(grid)) if graded else broken
        return total

    def cells(self, points: Ints) -> Cells:
        """Those of these points, which break no tie. Raises ConfigError."""
        return cells_of(self.space, self._grid(points, range(len(self.domains)))[0])

    def in_cell_order(self, points: Ints) -> Indexes:
        """The order in which a run of the whole grid would have these cells."""
        grid = self._grid(points, range(len(self.domains)))[0]
        places = [_looked_up(d, grid, grid.columns[names_of(d)[-1]])[0] for d in self.space.dials]
        return np.lexsort(places[::-1]) if places else np.arange(len(points))

    @cached_property
    def _distances(self) -> list[Distance]:
        return [Distance(rule) for rule, _ in self._rules]

    def _behind(self, names: Iterable[str]) -> frozenset[int]:
        return frozenset().union(*(self._rests.get(name, ()) for name in names))

    def _grid(self, points: Ints, dials: Iterable[int], quick: bool = False) -> tuple[Grid, Floats]:
        """These dials' values, and how far each row's lie outside those that it may have."""
        grid, outside = Grid(len(points), {}, self.space.constants), np.zeros(len(points))
        for number in dials:
            dial, domain = self.space.dials[number], self.domains[number]
            column = domain.column(points[:, number])
            if not domain.always:
                gaps = _outside_range(dial, grid, column) if quick else None
                if gaps is None:
                    places, column = _looked_up(dial, grid, column)
                    gaps = (places < 0).astype(np.float64)
                outside += gaps
            grid = with_dial(grid, dial, column)
        return grid, outside

    def _domain(self, dial: Dial, used: list[int]) -> Domain:
        sizes = [self.domains[number].size for number in used]
        complete = math.prod(sizes) <= MOST_CONTEXTS
        if complete:
            chosen = np.indices(sizes).reshape(len(used), math.prod(sizes)).T
        else:  # a range's ends are nearly always at their extremes in a corner
            corners = itertools.product(*((0, size - 1) for size in sizes))
            chosen = Draws(0, dial.name).below(np.array(sizes), MOST_CONTEXTS // 8, len(used))
            chosen = np.concatenate([chosen, list(itertools.islice(corners, 2**_MOST_CORNERS))])
        points = np.zeros((len(chosen), len(self.space.dials)), np.int64)
        points[:, used] = chosen
        rows = self._grid(points, used, quick=True)[0].distinct(dial.form.reads)[0]
        offers = list(pieces_in(rows, dial))
        sound = [pieces for pieces in offers if not isinstance(pieces[0], Fault)]
        if not sound:
            raise ConfigError(offers[0][0].problem)
        domain = domain_of(dial, sound, complete)
        return Domain(domain.values, domain.always and len(offers) == 1)


def _broken(rule: Expression, grid: Grid) -> Mask:
    # Rows drawn at random seldom repeat, so plain arithmetic doesn't wait to group them.
    if (found := arithmetic(rule, grid)) and not len(found[2]):
        return np.array(list(map(_is_false, found[0])), np.bool_)[found[1]]
    return where(evaluated(rule, grid, lambda v: v), _is_false)


def _is_false(verdict: Any) -> bool:
    return isinstance(verdict, int) and verdict == 0


def _looked_up(dial: Dial, grid: Grid, column: Column) -> tuple[Ints, Column]:
    """Each row's place among the values that the dial has there, or -1; and the value as typed."""
    rows, groups = grid.distinct(dial.form.reads)
    lists = list(pieces_in(rows, dial))
    offers = list(map(Offer, lists))
    pairs, firsts = grouped([column.codes, groups], grid.count)
    places, values = [], []
    for group, code in zip(groups[firsts].tolist(), column.codes[firsts].tolist(), strict=True):
        first, value = lists[group][0], column.values[code]
        found = (0, first) if isinstance(first, Fault) else offers[group].find(value)
        places.append(found[0] if found else -1)
        values.append(found[1] if found else value)
    typed = encoded(values)
    return np.array(places, np.int64)[pairs], Column(typed.values, typed.codes[pairs])


def _outside_range(dial: Dial, grid: Grid, column: Column) -> Floats | None:
    """A short cut for one range of whole numbers. None for a dial of any other form."""
    parts = dial.form.parts if isinstance(dial.form, Listed) else ()
    if len(parts) != 1 or not isinstance(parts[0], Range):
        return None
    columns = [column, *(evaluated(bound, grid, lambda v: v) for bound in parts[0].bounds)]
    if any(type(v) is not int or abs(v) >> 52 for one in columns for v in one.values):
        return None
    value, first, last, *steps = (np.array(c.values, np.int64)[c.codes] for c in columns)
    step = steps[0] if steps else np.ones(grid.count, np.int64)
    beyond = abs(value - np.clip(value, np.minimum(first, last), np.maximum(first, last)))
    broken = (beyond > 0) | ((value - first) % np.where(step, step, 1) != 0)
    gaps: Floats = np.where((np.sign(last - first) * step >= 0) & broken, 1.0 + beyond, 0.0)
    return gaps
