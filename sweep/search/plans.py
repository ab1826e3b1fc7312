"""A *plan* is a whole set-up table: a setting, and the `adjust` values of every case."""

import itertools
import math

import numpy as np

from sweep.chance.draws import Draws
from sweep.config.config import Targets
from sweep.config.sparse.cell_source import CellSource
from sweep.config.sparse.sampling import CellSampler
from sweep.errors import UsageError
from sweep.stats.bins import Ints, Mask
from sweep.stats.groups import grouped
from sweep.targets.settings import sharing

MOST_ACROSS = 2_000
STOCK = 128
REPAIRS = 60


class Plans:
    """A plan is a vector of variables: case c takes dial d's place from variable `slots[c, d]`.

    Variable v is of the dial `dial[v]`, and `serves[v, c]` says whether case c reads it.
    """

    def __init__(self, source: CellSource, targets: Targets, draws: Draws) -> None:
        self.lattice = lattice = source.lattice
        self._draws = draws
        self.across = [lattice.numbers[name] for name in targets.across]
        self._adjusted = np.isin(list(lattice.numbers), targets.adjust)
        values, self._samplers = self._across_values(source)
        self.width, depth = len(values), len(targets.by_level)
        self.levels = np.repeat(np.arange(depth), self.width)
        self._values = np.tile(values, (depth, 1))
        across = dict(zip(targets.across, self._values.T, strict=True))
        self.slots = np.zeros((len(self.levels), len(lattice.sizes)), np.intp)
        dials: list[int] = []
        for name, dial in lattice.numbers.items():
            own = name in across
            groups = (
                np.arange(len(self.levels)) if own else sharing(targets, name, self.levels, across)
            )
            self.slots[:, dial] = len(dials) + groups
            dials += [dial] * (groups.max() + 1)
        self.dial = np.array(dials, np.intp)
        self.serves: Mask = self.slots.T[self.dial] == np.arange(len(dials))[:, None]
        self.sizes = lattice.sizes[self.dial]
        self.movable = np.flatnonzero(~np.isin(self.dial, self.across) & (self.sizes > 1))
        self._tied_dials = np.isin(range(len(lattice.sizes)), [d for t in lattice.ties for d in t])
        self.tied = self.movable[self._tied_dials[self.dial[self.movable]]]
        self.fixed = np.flatnonzero(~np.isin(self.dial, self.across) & ~self._adjusted[self.dial])
        # Cases that read the same variables of the tied dials are pruned alike.
        self._judged_as, self._judged = grouped(self.slots.T[self._tied_dials], len(self.slots))
        self._stock: list[Ints] = []

    def gaps(self, plans: Ints) -> Mask:
        """For each plan, the cases whose cell is pruned."""
        if not self.lattice.ties:
            return np.zeros((len(plans), len(self.slots)), np.bool_)
        points = plans[:, self.slots[self._judged]].reshape(-1, self.slots.shape[1])
        faults = self.lattice.faults(points, range(points.shape[1])).reshape(len(plans), -1)
        return faults[:, self._judged_as] > 0

    def no_worse(self, plan: Ints, others: Ints) -> Mask:
        """Whether each of the others has no more gaps than this plan."""
        if not len(self.tied):
            return np.ones(len(others), np.bool_)
        gaps = self.gaps(np.concatenate([plan[None], others])).sum(axis=1)
        kept: Mask = gaps[1:] <= gaps[0]
        return kept

    def towards_ends(self, plan: Ints, count: int) -> Ints:
        """Plans with about half of the dials at an end of their range, and no more gaps."""
        ends = self._draws.below(4, count, len(self.lattice.sizes))[:, self.dial[self.movable]]
        plans, last = np.tile(plan, (count, 1)), self.sizes[self.movable] - 1
        plans[:, self.movable] = np.where(ends < 2, ends * last, plan[self.movable])
        return plans[np.flatnonzero(self.no_worse(plan, plans))]

    def cell_of(self, case: int) -> Ints:
        """A random cell that has this case's `across` values, as one row."""
        return self._samplers[case % self.width].draw(1)

    def random(self) -> Ints:
        """A plan with as few gaps as could be found."""
        if not self._stock:
            self._stock = list(self._random_plans())
        return self._stock.pop()

    def _across_values(self, source: CellSource) -> tuple[Ints, list[CellSampler]]:
        """The values of the `across` dials that some cell has, and a sampler for each."""
        sizes = self.lattice.sizes[self.across].tolist()
        if math.prod(sizes) > MOST_ACROSS:
            raise UsageError(
                f"a search plays each setting at every `across` value, and {math.prod(sizes):,} "
                f"are too many; give those dials at most {MOST_ACROSS:,} combinations"
            )
        groups = {key: group.drawing_on(self._draws) for key, group in source.groups.items()}
        samplers = {
            values: CellSampler(
                self.lattice, self._draws, dict(zip(self.across, values, strict=True)), groups
            )
            for values in itertools.product(*map(range, sizes))
        }
        if not (kept := {values: one for values, one in samplers.items() if one.count}):
            raise UsageError("too few cells pass `require` to search them; loosen a rule")
        return np.array(list(kept), np.int64).reshape(len(kept), -1), list(kept.values())

    def _random_plans(self) -> Ints:
        """Each begins as one cell, in every case. Cases that it doesn't suit borrow from theirs."""
        draws, rows = self._draws, np.arange(STOCK)
        cells = np.array([sampler.draw(STOCK) for sampler in self._samplers])
        plans = cells[draws.below(self.width, STOCK), rows][:, self.dial]
        plans[:, self.slots[:, self.across]] = self._values
        gaps = self.gaps(plans)
        for _ in range(REPAIRS):
            if not gaps.any():
                break
            case = (gaps * (1 + draws.uniform(*gaps.shape))).argmax(axis=1)
            donor, slots = cells[case % self.width, draws.below(STOCK, STOCK)], self.slots[case]
            some = draws.uniform(*donor.shape) < 1.5 * draws.uniform(STOCK, 1)
            taken = some & self._tied_dials & (self._adjusted | (draws.below(3, STOCK, 1) == 0))
            tried = plans.copy()
            tried[rows[:, None], slots] = np.where(taken, donor, plans[rows[:, None], slots])
            left = self.gaps(tried)
            kept = gaps.any(axis=1) & (left.sum(axis=1) <= gaps.sum(axis=1))
            plans[kept], gaps[kept] = tried[kept], left[kept]
        fewest: Ints = plans[gaps.sum(axis=1) == gaps.sum(axis=1).min()]
        return fewest
