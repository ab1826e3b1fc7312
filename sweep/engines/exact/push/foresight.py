"""Lower bounds on the work that a loop has still to do, so that a cell is declined early."""

import math
from collections import deque
from collections.abc import Iterable, Mapping

import numpy as np

from sweep.engines.exact.budget import ITEM, RUN, Budget
from sweep.engines.exact.state.states import Codebook, Group, States, joined

FIRST_LOOK = 512  # passes of a `while`; and again whenever they have doubled
MANY = 500  # states of a `for`
APPEND = RUN + 12 * ITEM  # the least that it takes to restore a list, add to it and store it


def passes_to_drain(kept: float, span: int, mass: float, cutoff: float) -> int:
    """At least how many more passes it takes until `mass` is below `cutoff`.

    In the last `span` passes, every state has kept this share of its probability, or more. Since
    each pass is like the last, every state will keep as much in each such span to come.
    """
    if not (0 < kept < 1 and mass > cutoff > 0):
        return 0
    return int(math.log(cutoff / mass) / math.log(kept) - 1) * span


class Foresight:
    """Watches one run of a loop, at the end of each pass."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.left = budget, budget.left
        self.costs: deque[int] = deque(maxlen=8)  # of recent passes
        self.earlier: States | None = None

    def passed(self) -> None:
        self.costs.append(max(0, self.left - self.budget.left))
        self.left = self.budget.left

    def to_drain(self, states: States, passes: int, added: Iterable[Group], cutoff: float) -> int:
        """For a `while` loop, which only adds to some variables."""
        if passes < FIRST_LOOK or passes & (passes - 1):
            return 0
        groups = sorted(states.columns.keys() - added)
        earlier, self.earlier = self.earlier, states.take(slice(None), groups)
        if earlier is None:
            return 0
        numbers, rows = joined([earlier, self.earlier]).numbered(groups, self.budget)
        then = np.bincount(numbers[: len(earlier)], earlier.probs, len(rows))
        now = np.bincount(numbers[len(earlier) :], states.probs, len(rows))
        kept = float((now[then > 0] / then[then > 0]).min(initial=1.0))
        more = passes_to_drain(kept, passes // 2, float(np.cumsum(now)[-1]), cutoff)
        return more * min(self.costs) // 2

    def to_fill(
        self, states: States, lists: Iterable[Group], cursor: Group, books: Mapping[Group, Codebook]
    ) -> int:
        """For a `for` loop that appends to some lists: no two that differ ever become equal."""
        grown = [states.columns[group] for group in lists if group in states.columns]
        if len(states) < MANY or not grown or cursor not in states.columns:
            return 0
        codes = np.unique(states.columns[cursor]).tolist()
        passes = min(_passes_left(books[cursor].values[code]) for code in codes)
        distinct = max(int(np.count_nonzero(np.bincount(column))) for column in grown)
        return passes * min(distinct * APPEND, self.costs[-1])


def _passes_left(cursor: object) -> int:
    match cursor:
        case ("tuple", "rest", ("range", int(start), int(stop), int(step))):
            return len(range(start, stop, step))
    return 0
